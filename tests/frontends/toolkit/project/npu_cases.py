"""A user's tests of the npu device. test_torch_npu.py runs them under `ptosim exec pytest`, where all must pass."""

import copy
import ctypes
import io
import subprocess
import threading

import pytest
import torch
import torch.nn.functional as F

COLUMNS = 256


@pytest.fixture(scope="session")
def call_scale():
    subprocess.run("bisheng -xcce -shared -fPIC --npu-arch=dav-2201 scale.cpp -o scale.so".split(), check=True)
    function = ctypes.CDLL("./scale.so").call_scale
    function.argtypes = [ctypes.c_uint32, *[ctypes.c_void_p] * 3, ctypes.c_float, ctypes.c_int64]
    return function


@pytest.fixture
def scale(call_scale):
    """Launches y = 2 * x on the current stream."""

    def launch(x, y=None, rows=None):
        y = torch.empty(x.shape, device="npu") if y is None else y
        call_scale(4, torch.npu.current_stream(), x.data_ptr(), y.data_ptr(), 2, rows or len(x))
        return y

    return launch


@pytest.fixture
def messages(ptosim_findings):
    return lambda: [f"{each['severity']}: {each['message']}" for each in ptosim_findings()]


def rows(count=4):
    return torch.arange(count * COLUMNS, dtype=torch.float32).reshape(count, COLUMNS)


# ---- Tensors and ordinary ops


def test_a_tensor_is_on_the_device_that_it_was_made_for():
    assert torch.npu.is_available() and rows().npu().device == torch.device("npu:0")
    assert torch.zeros(2, device="npu:3").add(1).device == torch.device("npu:3")
    with torch.npu.device(1):
        assert torch.ones(2, device="npu").device.index == torch.npu.current_device() == 1
    assert torch.npu.current_device() == 0 and rows().npu().is_npu
    assert repr(torch.tensor([1, 2], device="npu")) == "tensor([1, 2], device='npu:0')"


def in_place_on_views(x):
    x = x.clone()
    x[1::2, 3:7].mul_(3)
    x.t()[2].fill_(-1)
    x[x > 0.5] = 7
    return x


def into_a_result_of_another_size(x):
    result = x.new_empty(0)
    torch.add(x.t(), 1, out=result)
    return result


def with_gradient(x):
    x = x.clone().requires_grad_()
    F.conv1d(F.layer_norm(x, (8,))[None], x[:2, :6, None].detach()).square().sum().backward()
    return x.grad


OPS = [
    in_place_on_views,
    into_a_result_of_another_size,
    with_gradient,
    lambda x: (x @ x.t()).softmax(-1).cumsum(0),
    lambda x: torch.cat(x.chunk(2, 1)).half().bfloat16().to(torch.int32),
    lambda x: torch.stack(x.sort(1)[0].topk(3)[:1]),
    lambda x: x.nonzero()[x.flatten().argmax()],
    lambda x: x.unfold(1, 3, 2).expand(2, -1, -1, -1).sum(-1),
    lambda x: x.view(torch.int16).flip(0),
    lambda x: torch.view_as_complex(x.reshape(-1, 2)).conj().clone().imag,
    lambda x: torch.linalg.inv(x[:, :6].tril() + 9 * torch.eye(6, device=x.device)),
    lambda x: F.scaled_dot_product_attention(x[None, None], x[None, None], x[None, None], is_causal=True),
    lambda x: x.clone().resize_(7, 8)[:6] * x.max().item(),
    lambda x: x[:0].sum(0),
    lambda x: copy.deepcopy(x[2:]),
]


@pytest.mark.parametrize("op", OPS)
def test_an_op_gives_what_the_cpu_gives(op):
    x = torch.randn(6, 8, generator=torch.Generator().manual_seed(1))
    result = op(x.npu())
    assert result.device.type == "npu"
    torch.testing.assert_close(result.cpu(), op(x), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_product_of_16_bit_floats_is_summed_as_the_cube_sums_it(dtype):
    a, b, c = (torch.randn(2, *shape).to(dtype) for shape in [(5, 300), (300, 270), (5, 270)])
    sums = torch.zeros(2, 5, 270)
    for k in range(300):
        sums += a[:, :, k, None].float() * b[:, None, k].float()
    assert torch.equal((a.npu() @ b.npu()).cpu(), sums.to(dtype))
    added = torch.addmm(c[1].npu(), a[1].npu(), b[1].npu(), beta=2, alpha=4)
    assert torch.equal(added.cpu(), (4 * sums[1] + 2 * c[1].float()).to(dtype))


def test_a_tensor_is_saved_and_loaded():
    file = io.BytesIO()
    torch.save(rows().npu(), file)
    loaded = torch.load(io.BytesIO(file.getvalue()))
    assert loaded.is_npu and torch.equal(loaded.cpu(), rows())


def test_layouts_are_those_of_the_vendors_device():
    x = rows().t().npu()
    assert x.stride() == (1, COLUMNS) and x[1:].data_ptr() == x.data_ptr() + 4
    assert [each.is_contiguous() for each in (torch.empty_like(x), x.clone(), x.half(), x * 2, x.abs())] == [True] * 5


def test_tensors_of_both_sides_do_not_mix():
    with pytest.raises(RuntimeError, match="same device"):
        rows().npu() + rows()
    with pytest.raises(TypeError, match="npu"):
        rows().npu().numpy()
    assert (rows().npu() * torch.tensor(2.0)).sum().item() == 2 * rows().sum().item()


def test_the_device_has_random_numbers_of_its_own():
    torch.manual_seed(5)
    on_device, on_cpu = torch.randn(8, device="npu").cpu(), torch.randn(8)
    torch.manual_seed(5)
    assert torch.equal(torch.randn(8), on_cpu) and not torch.equal(on_cpu, on_device)
    assert torch.equal(torch.randn(8, device="npu").cpu(), on_device)
    assert torch.equal(torch.randn(8, device="npu", generator=torch.Generator("npu").manual_seed(5)).cpu(), on_device)


def test_the_properties_are_those_of_the_chip():
    chip = torch.npu.get_device_properties("npu:1")
    assert (chip.name, chip.cube_core_num, chip.vector_core_num) == ("Ascend910B4", 20, 40)


def test_a_vendor_op_is_computed_from_its_definition():
    import torch_npu

    x = torch.tensor([[0.0, 1.0, 3.0, 4.0]], device="npu")
    assert torch_npu.npu_swiglu(x).cpu().tolist() == [[0, pytest.approx(4 / (1 + 1 / torch.e))]]
    assert torch_npu._C._npu_getCurrentRawStream(0) == torch.npu.current_stream().npu_stream
    block = torch.tensor([[14, -1, 0.5, 1.5, 5, 7] + [0] * 26], dtype=torch.bfloat16).npu()
    codes, scales = torch_npu.npu_dynamic_mx_quant(block, dst_type=296)
    assert codes.cpu().tolist() == [[0x97, 0x20, 0x64] + [0] * 13] and scales.cpu().tolist() == [[[128, 0]]]
    normed, rstd = torch.ops.npu.npu_rms_norm(x[:, 2:], torch.tensor([1.0, 2.0], device="npu"), 3.5)
    assert (normed.tolist(), rstd.tolist()) == ([[0.75, 2.0]], [[0.25]])


# ---- Kernels on tensors


def test_a_kernel_works_on_a_view_in_place(scale):
    x = rows().npu()
    scale(x[:1], x[2:3])
    assert torch.equal(x.cpu(), torch.cat([rows()[:2], 2 * rows()[:1], rows()[3:]]))


def test_a_cpu_tensor_is_an_error(scale, ptosim_findings):
    scale(rows())
    (finding,) = ptosim_findings()
    assert finding["kind"] == "out-of-bounds" and "x is host memory, such as a CPU tensor" in str(finding["notes"])


def test_an_overrun_of_four_bytes_is_found_and_the_values_stay_right(scale, messages):
    y = scale(rows(1).npu(), torch.empty(COLUMNS - 1, device="npu"))
    assert messages() == ["error: TSTORE: bytes [0, 1024) leave the buffer y, which has 1020 bytes"]
    assert torch.equal(y.cpu(), 2 * rows(1)[0, :-1])


def test_an_empty_tensor_is_unwritten_until_an_op_writes_it(scale, messages):
    x = torch.empty(2, COLUMNS, device="npu")
    x[0] = 1
    x[1, ::2] = 1
    scale(x, rows=1)
    assert messages() == []
    assert scale(x.clone())[1, 1].isnan()
    assert messages() == ["warning: TLOAD reads 1024 bytes of x, of which nothing has written 512"]
    x[1, 1::2].zero_()
    scale(x)
    assert messages() == []


def test_an_op_on_nothing_but_unwritten_bytes_is_a_warning(messages):
    torch.baddbmm(torch.empty(1, 2, 2, device="npu"), *[torch.ones(1, 2, 2, device="npu")] * 2, beta=0)
    torch.empty(8, device="npu").half()
    assert messages() == []
    torch.empty(8, device="npu") * 0
    assert messages()[0].startswith("warning: aten::mul reads the bytes [0x0000, 0x0020) of tensor")


def test_launches_come_from_any_thread(scale):
    results = [None] * 4

    def work(i):
        results[i] = scale(rows().npu() + i).cpu()

    threads = [threading.Thread(target=work, args=(i,)) for i in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert all(torch.equal(result, 2 * (rows() + i)) for i, result in enumerate(results))


# ---- Streams


@pytest.mark.parametrize("waits_before, waits_after", [(True, True), (False, True), (True, False)])
def test_a_side_stream_needs_a_wait_each_way(scale, ptosim_findings, waits_before, waits_after):
    x, side = rows().npu() + 1, torch.npu.Stream()
    if waits_before:
        side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        assert torch.npu.current_stream() == side
        y = scale(x)
    if waits_after:
        torch.npu.current_stream().wait_stream(side)
    assert torch.equal((y - 2).cpu(), 2 * rows())
    findings = ptosim_findings()
    assert [each["kind"] for each in findings] == ([] if waits_before and waits_after else ["race"])
    for race in findings:
        files = sorted(at["file"].rpartition("/")[2] for at in race["locations"])
        assert files == ["npu_cases.py", "scale.cpp", "scale.cpp"]


def test_a_comment_in_python_accepts_a_race(messages):
    x = rows().npu() // 1
    with torch.npu.stream(torch.npu.Stream()):
        x.add_(1)  # ptosim-ignore race: the sum is never used
    assert messages() == []


def test_a_null_stream_is_not_pytorchs(call_scale, messages):
    x = rows().npu() + 1
    call_scale(1, None, x.data_ptr(), x.data_ptr(), 2, 1)
    assert "on the default stream and aten::add on PyTorch's default stream" in messages()[0]


def test_columns_of_one_tensor_do_not_race(messages):
    x, side = rows().npu(), torch.npu.Stream()
    x[:, :8].add_(1)
    with torch.npu.stream(side):
        x[:, 8:16].add_(1)
        assert messages() == []
        x[1:, 7].add_(1)
    assert len(messages()) == 1


@pytest.mark.parametrize("cure", [None, "record_stream", "synchronize"])
def test_a_freed_tensor_may_be_reused_while_another_stream_reads_it(scale, messages, cure):
    x, side = rows().npu(), torch.npu.Stream()
    with torch.npu.stream(side):
        y = scale(x)
    if cure == "record_stream":
        x.record_stream(side)
    del x
    assert messages() == []
    if cure == "synchronize":
        side.synchronize()
    torch.zeros_like(y)
    assert [message[:29] for message in messages()] == ([] if cure else ["error: free-while-in-use race"])


@pytest.mark.parametrize("waits", [True, False])
def test_a_non_blocking_copy_needs_a_wait(messages, waits):
    values = rows().npu().to("cpu", non_blocking=True)
    if waits:
        torch.npu.synchronize()
    assert values.is_pinned() and torch.equal(values, rows())
    assert [message[:20] for message in messages()] == ([] if waits else ["error: the host uses"])


def test_a_pinned_source_may_be_dropped_at_once():
    assert torch.equal(rows().pin_memory().to("npu", non_blocking=True).cpu(), rows())


def test_events_give_the_simulated_time(scale):
    x = rows(64).npu()
    events = [torch.npu.Event(enable_timing=True) for _ in range(3)]
    for launches, event in enumerate(events):
        for _ in range(launches):
            scale(x)
        event.record()
    one, three = (events[0].elapsed_time(event) for event in events[1:])
    assert 0.001 < one < 0.1 and three == pytest.approx(3 * one)
