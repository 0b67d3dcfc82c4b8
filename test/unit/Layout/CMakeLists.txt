pto_add_unit_test(layout-tests LINK PTOLayout)
