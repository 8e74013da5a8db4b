add_scipy_test(poisson.scipy spsolve_test.py poisson_files)
