"""What scripts for an NPU ask of torch."""

import copy
import io
from concurrent.futures import ThreadPoolExecutor

import kernels
import pytest
import torch
import torch_npu

NPU = torch.device("npu:0")

MAKERS = {
    "npu()": lambda: torch.ones(3).npu(),
    "to": lambda: torch.ones(3).half().to("npu", torch.float32, non_blocking=True),
    "to a tensor": lambda: torch.ones(3).to(torch.zeros(1, device=NPU)),
    "a name": lambda: torch.ones(3, device="npu:0"),
    "a number": lambda: torch.tensor([1.0, 1, 1], device=torch_npu.npu.current_device()),
    "like": lambda: torch.ones_like(torch.empty(3).npu()),
    "new": lambda: torch.empty(1).npu().new_ones(3),
    "a result": lambda: torch.zeros(6, device="npu").exp().chunk(2)[1],
    "pinned": lambda: torch.ones(3, pin_memory=True).pin_memory().npu(non_blocking=True),
    "a generator": lambda: torch.rand(3, device="npu", generator=torch.Generator("npu").manual_seed(1)).ceil(),
}


@pytest.mark.parametrize("name", MAKERS)
def test_ways_onto_the_device(name):
    with ThreadPoolExecutor(1) as other_thread:
        x = other_thread.submit(MAKERS[name]).result()
    assert (x.device, x.is_npu, x.is_cpu, x.get_device()) == (NPU, True, False, 0)
    assert x.cpu().device.type == "cpu" and x.cpu().numpy().tolist() == [1, 1, 1]


def test_the_default_device():
    with torch.device("npu"):
        assert torch.zeros(1).device == torch.nn.Linear(2, 2).weight.device == torch.get_default_device() == NPU
        assert torch.zeros(1, device="cpu").is_cpu
    torch.set_default_device("npu")
    try:
        assert kernels.scale()(torch.ones(2)).device == NPU
    finally:
        torch.set_default_device(None)
    assert torch.zeros(1).is_cpu


def test_moving_makes_a_copy():
    original = torch.zeros(2)
    moved = original.npu().add_(1)
    back = moved.cpu().add_(1)
    assert [each.tolist() for each in (original, moved, back)] == [[0, 0], [1, 1], [2, 2]]


def test_moving_to_where_it_is_makes_none():
    x = torch.zeros(2, device="npu")
    for same in (x.npu(), x.to(NPU, torch.float32), x.to(x), torch.as_tensor(x, device="npu")):
        assert same is x
    with torch.device("npu"):
        assert x.to("npu") is x and torch.as_tensor(x) is x and x.cpu().is_cpu


def test_streams():
    side, x = torch.npu.Stream(), torch.randn(8, device="npu")
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.device(0), torch.npu.stream(side):
        assert torch.npu.current_stream() is side
        y = kernels.scale()(x)
        y.record_stream(side)
        done = side.record_event()
    assert torch.npu.current_stream() is torch.npu.default_stream()
    torch.npu.current_stream().wait_event(done)
    torch.accelerator.synchronize()
    assert side.query() and done.query() and torch.equal(y, 2 * x)


def test_random_numbers_repeat():
    torch.npu.manual_seed_all(3)
    state, first = torch.npu.get_rng_state(), torch.randn(4, device="npu")
    torch.npu.set_rng_state(state)
    assert torch.equal(torch.randn(4, device="npu"), first) and torch.npu.initial_seed() == 3


def test_what_is_not_simulated_says_so():
    with pytest.raises(AttributeError, match="stand-in for torch_npu has no 'npu_rms_norm'"):
        torch_npu.npu_rms_norm(torch.ones(2), torch.ones(2))


def test_saving_and_loading():
    file = io.BytesIO()
    torch.save({"x": torch.arange(3, device="npu")}, file)
    for location in ("cpu", "npu"):
        x = torch.load(io.BytesIO(file.getvalue()), map_location=location)["x"]
        assert x.device.type == location and x.tolist() == [0, 1, 2]


def test_autocast():
    x = torch.ones(2, 2, device="npu")
    with torch.autocast("npu", dtype=torch.bfloat16):
        assert (x @ x).dtype == torch.bfloat16
    with torch.npu.amp.autocast():
        assert (x @ x).dtype == torch.float16


class Double(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return kernels.scale()(x)

    @staticmethod
    def backward(context, gradient):
        assert gradient.device == NPU
        return kernels.scale()(gradient.contiguous())


def test_gradients_through_a_kernel():
    x = torch.randn(8, device="npu", requires_grad=True)
    Double.apply(x).square().sum().backward()
    assert x.grad.device == NPU and torch.equal(x.grad, 8 * x)
    assert torch.autograd.grad(Double.apply(x).sum(), x)[0].tolist() == [2] * 8


@pytest.mark.parametrize("optimizer", [torch.optim.SGD, torch.optim.AdamW])
def test_training_gives_the_weights_that_the_cpu_does(optimizer):
    on_cpu, x = torch.nn.Linear(4, 8), torch.randn(4)
    on_npu = copy.deepcopy(copy.deepcopy(on_cpu).npu())
    for model, double in ((on_cpu, lambda y: 2 * y), (on_npu, Double.apply)):
        steps = optimizer(model.parameters(), lr=0.01)
        for _ in range(2):
            steps.zero_grad()
            double(model(x.to(model.weight.device))).square().sum().backward()
            steps.step()
    assert on_npu.weight.device == NPU and isinstance(on_npu.weight, torch.nn.Parameter)
    assert type(on_npu.cpu().weight) is torch.nn.Parameter
    torch.testing.assert_close(on_npu.state_dict(), on_cpu.state_dict())
