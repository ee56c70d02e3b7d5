package await

import "time"

// stuckClock measures for how long Pods have been stuck.
type stuckClock struct {
	patience time.Duration
	awaited  int
	spells   map[string]spell // by a Pod's UID
}

// spell is when a Pod was first and last seen stuck.
type spell struct{ first, last time.Time }

// awaiting starts anew whenever a target has become ready, since that may be what the stuck Pods have lacked.
func (c *stuckClock) awaiting(targets int) {
	if targets != c.awaited {
		c.awaited, c.spells = targets, map[string]spell{}
	}
}

// note records that some Pods are stuck now, and reports whether one of them has used up the patience.
func (c *stuckClock) note(uids []string, now time.Time) (isOverdue bool) {
	// A container in a crash loop runs between its crashes, so only a long pause ends a spell.
	longestPause := max(c.patience/2, 2*longestLookGap)
	for _, uid := range uids {
		s, wasStuck := c.spells[uid]
		if !wasStuck || now.Sub(s.last) > longestPause {
			s.first = now
		}
		s.last = now
		c.spells[uid] = s
		isOverdue = isOverdue || now.Sub(s.first) >= c.patience
	}
	return isOverdue
}
