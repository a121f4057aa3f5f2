// A torch extension as kernel projects write it. It registers the example's kernel as an op for the npu device.
#include <ATen/ATen.h>
#include <torch/library.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

extern "C" void call_scale(uint32_t blocks, void* stream, float* x, float* y, float factor, int64_t rows);

namespace {

at::Tensor scale(const at::Tensor& x, double factor) {
  at::Tensor y = at::empty_like(x);
  int64_t blocks = 0;
  aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &blocks);
  aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
  at_npu::native::OpCommand::RunOpApi("scale", [=] {
    call_scale(blocks, stream, x.data_ptr<float>(), y.data_ptr<float>(), static_cast<float>(factor), x.size(0));
    return 0;
  });
  return y;
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(npu, library) { library.def("my_scale(Tensor x, float factor) -> Tensor"); }
TORCH_LIBRARY_IMPL(npu, PrivateUse1, library) { library.impl("my_scale", scale); }
