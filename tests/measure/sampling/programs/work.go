// A loop that only the runtime's own signal can preempt, beside collections that must preempt it.
package main

import (
	"runtime"
	"syscall"
)

type worker struct{ sum int }

//go:noinline
func (w *worker) count(turns int) {
	for i := 0; i < turns; i++ {
		w.sum += i
	}
}

//go:noinline
func work(done chan bool) {
	(&worker{}).count(100000000)
	done <- true
}

//go:noinline
func nap() {
	_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 200000000}, nil)
}

func main() {
	done := make(chan bool)
	go work(done)
	runtime.GC()
	<-done
	nap()
}
