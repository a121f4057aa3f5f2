"""Each kernel of the example has the fault that it stands for, and its fixed twin is clean."""

FAULTS = {
    "indices_from_scalar_pipe": "TADDS on PIPE_V and TCI on PIPE_S",
    "mask_on_unloaded_rows": "of which nothing has written 256",
    "load_over_an_operand": "TLOAD on PIPE_MTE2 and TMUL on PIPE_V",
    "vector_op_over_an_operand": "TEXPANDS on PIPE_V and TADD on PIPE_V",
    "vector_op_over_a_store": "TEXPANDS on PIPE_V and TSTORE on PIPE_MTE3",
    "set_value_before_a_store": "TSTORE on PIPE_MTE3 and SetValue on PIPE_S",
    "view_taller_than_its_tile": "past the end of row",
    "tile_type_larger_than_ub": "does not fit in UB",
    "scalar_store_before_a_load": "may not have left its cache",
    "accumulator_reused": "TMATMUL on PIPE_M and TSTORE on PIPE_FIX",
    "move_over_a_move": "TMOV on PIPE_MTE1 and TMOV on PIPE_MTE1",
    "signal_overtakes_a_load": "TSTORE on PIPE_FIX and TLOAD on PIPE_MTE2",
    "last_signal_has_no_wait": "nothing waits for the cross-core flag 3",
}


def messages(shell, options, status):
    kernels = shell.kernels(f"check public_bugs.cpp {options}", status)
    return {kernel["entry"][0]: " ".join(each["message"] for each in kernel["findings"]) for kernel in kernels}


def test_each_kernel_has_its_fault_until_it_is_fixed(shell, examples):
    found = messages(shell, "", 1)
    assert [name for name, words in FAULTS.items() if words not in found[name]] == []
    assert messages(shell, "-DFIXED", 0) == dict.fromkeys(FAULTS, "")
