module example.com/vmsched-examples

go 1.26.0
