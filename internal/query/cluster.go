package query

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

// Cluster describes the API server.
type Cluster struct {
	Version      string
	Major, Minor int64
	APIVersions  []string
}

// Describe reads the cluster's version and the API versions that it serves.
func (r Reader) Describe(ctx context.Context) (Cluster, error) {
	if err := r.requireCluster(); err != nil {
		return Cluster{}, err
	}
	listed, err := r.Cluster.GroupVersions(ctx)
	if err != nil {
		return Cluster{}, err
	}
	info, err := r.Cluster.Version(ctx)
	if err != nil {
		return Cluster{}, err
	}
	// Hosted clusters report a minor of "34+", so the numbers come from the version.
	parsed, err := version.ParseGeneric(info.GitVersion)
	if err != nil {
		return Cluster{}, fmt.Errorf("the cluster's version: %w", err)
	}
	cluster := Cluster{Version: info.GitVersion, Major: int64(parsed.Major()), Minor: int64(parsed.Minor())}
	for _, gv := range listed {
		cluster.APIVersions = append(cluster.APIVersions, gv.String())
	}
	slices.Sort(cluster.APIVersions)
	return cluster, nil
}
