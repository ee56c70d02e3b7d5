package patch

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
)

// A record may hold secrets, and an annotation is shown to anyone who may list the object. So a record that is handed
// over is encrypted, with AES-256-GCM. The annotation's name and content are a released format.
const sealedPrefix = "kubeyaml/handover-"

// digest derives a value for one purpose from the record's key.
func (o Object) digest(purpose string) []byte {
	sum := sha256.Sum256([]byte(purpose + ":" + o.HandoverKey))
	return sum[:]
}

// sealedAt returns the place of the annotation for this instance. Each has its own, so that none overwrites another's.
func (o Object) sealedAt() fieldset.Place {
	name := sealedPrefix + hex.EncodeToString(o.digest("name")[:8])
	return fieldset.PlaceOf(nil, fieldpath.Path{}.Field("metadata").Field("annotations").Field(name))
}

func (o Object) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(o.digest("cipher")) // neither fails with a key of 32 bytes
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	return gcm
}

func (o Object) sealed() (string, error) {
	text, err := Record{Objects: []Object{o}}.Encode()
	return base64.StdEncoding.EncodeToString(o.cipher().Seal(nil, nil, []byte(text), nil)), err
}

// unsealed returns the record that the live object holds for this instance. It returns the instance's own if there is
// none, if someone has altered it, or if it has been read before and so may be out of date.
func (o Object) unsealed(live map[string]any) Object {
	if o.HandoverKey == "" || o.Inherited {
		return o
	}
	sealed, err := base64.StdEncoding.DecodeString(fieldpath.Text(o.sealedAt().Value(live)))
	if err != nil {
		return o
	}
	text, err := o.cipher().Open(nil, nil, sealed, nil)
	if err != nil {
		return o
	}
	record, err := Decode(string(text))
	if err != nil || len(record.Objects) != 1 {
		return o
	}
	return record.Objects[0]
}
