add_scipy_test(linear.scipy direct_solves_test.py solve_files)
