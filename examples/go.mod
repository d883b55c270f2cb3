module example.com/vmsched-examples

go 1.27.0
