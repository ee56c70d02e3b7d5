package await

import (
	"testing"
	"time"
)

func TestWhenAStuckPodIsOverdue(t *testing.T) {
	// Each letter is a look, 20 seconds after the last. It names the stuck Pod; a dash is none,
	// and a plus sign is a look at which another target has become ready.
	for looks, want := range map[string]bool{
		"aaaaaa":     false,
		"aaaaaaa":    true,
		"a--a--a":    true,
		"aa----aaa":  false,
		"aaaabbbb":   false,
		"aaaaa+aaaa": false,
		"aa+aaaaaaa": true,
	} {
		clock, now, awaited, isOverdue := stuckClock{patience: 2 * time.Minute}, time.Now(), 3, false
		for _, look := range looks {
			now = now.Add(20 * time.Second)
			if look == '+' {
				awaited--
			}
			clock.awaiting(awaited)
			if look != '+' && look != '-' {
				isOverdue = clock.note([]stuckPod{{uid: string(look)}}, now)
			}
		}
		if isOverdue != want {
			t.Errorf("%s: want %t", looks, want)
		}
	}
}

func TestPodThatShowsNoRestartIsOverdueAfterItsBackOff(t *testing.T) {
	clock, start := stuckClock{patience: 2 * time.Minute}, time.Now()
	clock.awaiting(1)
	for minute := range 7 {
		now := start.Add(time.Duration(minute) * time.Minute)
		if got := clock.note([]stuckPod{{uid: "a", nextTryWithin: 6 * time.Minute}}, now); got != (minute == 6) {
			t.Errorf("after %d minutes: overdue is %t", minute, got)
		}
	}
}
