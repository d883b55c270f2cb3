// Package usertest tests vmsched from outside, as its users get it: installed, unpacked from a
// release, or imported by another module. The tests build programs, so they need the tag "integration".
package usertest
