pto_add_unit_test(debug-tests LINK PTOSimulator)
