package await

import "time"

// stuckClock measures for how long Pods have been stuck.
type stuckClock struct {
	patience time.Duration
	awaited  int
	spells   map[string]spell // by a Pod's UID
}

// stuckPod is a Pod as one look has found it.
type stuckPod struct {
	uid           string
	restarts      int64
	nextTryWithin time.Duration
}

// spell is when a Pod was first and last seen stuck, and how it was at first.
type spell struct {
	first, last time.Time
	atFirst     stuckPod
}

// awaiting starts anew whenever a target has become ready, since that may be what the stuck Pods have lacked.
func (c *stuckClock) awaiting(targets int) {
	if targets != c.awaited {
		c.awaited, c.spells = targets, map[string]spell{}
	}
}

// note records that some Pods are stuck now, and reports whether one of them has used up the patience.
func (c *stuckClock) note(stuck []stuckPod, now time.Time) (isOverdue bool) {
	// A container in a crash loop runs between its crashes, so only a long pause ends a spell.
	longestPause := max(c.patience/2, 2*longestLookGap)
	for _, pod := range stuck {
		s, wasStuck := c.spells[pod.uid]
		if !wasStuck || now.Sub(s.last) > longestPause {
			s.first, s.atFirst = now, pod
		}
		s.last = now
		c.spells[pod.uid] = s
		// The apply may just have mended the cause, which a Pod in a long back-off does not show until its next try.
		wasTriedAgain := pod.restarts > s.atFirst.restarts || now.Sub(s.first) >= s.atFirst.nextTryWithin
		isOverdue = isOverdue || (wasTriedAgain && now.Sub(s.first) >= c.patience)
	}
	return isOverdue
}
