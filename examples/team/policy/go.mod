module example.com/platform/policy

go 1.26.0
