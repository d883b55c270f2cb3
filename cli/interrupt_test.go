package cli

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestInterruptedWorkMaySaveButIsNotWaitedFor(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	saved, err := Interruptible(ctx, func(context.Context) (bool, error) {
		time.Sleep(time.Millisecond)
		return true, nil
	})
	if !saved || err != nil {
		t.Errorf("quick work gives %v and %v", saved, err)
	}
	saved, err = Interruptible(ctx, func(context.Context) (bool, error) {
		<-t.Context().Done()
		return true, nil
	})
	if saved || !errors.Is(err, context.Canceled) {
		t.Errorf("endless work gives %v and %v", saved, err)
	}
}
