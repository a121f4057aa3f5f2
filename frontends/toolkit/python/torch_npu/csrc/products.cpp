// Matrix products of 16-bit floats. A board computes them on its cube units, so tests expect them to equal a kernel's
// to the bit. Most CPUs are also very slow at them.
#include <ATen/ops/zeros.h>

#include "device.hpp"

namespace ptosim::npu {
namespace {

bool fits_cube(const at::Tensor& left, const at::Tensor& right, int64_t rank) {
  return (left.scalar_type() == at::kHalf || left.scalar_type() == at::kBFloat16) && right.dtype() == left.dtype() &&
         left.dim() == rank && right.dim() == rank && left.size(-1) == right.size(-2) &&
         (rank == 2 || left.size(0) == right.size(0));
}

at::Tensor sums_of(const at::Tensor& left, const at::Tensor& right) {
  const at::Tensor a = left.to(at::kFloat).contiguous();
  const at::Tensor b = right.to(at::kFloat).contiguous();
  const int64_t rows = a.size(-2);
  const int64_t depth = a.size(-1);
  const int64_t columns = b.size(-1);
  std::vector<int64_t> sizes = a.sizes().vec();
  sizes.back() = columns;
  at::Tensor sums = at::zeros(sizes, a.options());
  for (int64_t i = 0; i < (a.dim() == 2 ? 1 : a.size(0)); ++i) {
    ptosimAddProduct(sums.data_ptr<float>() + i * rows * columns, a.data_ptr<float>() + i * rows * depth,
                     b.data_ptr<float>() + i * depth * columns, rows, depth, columns, left.scalar_type() == at::kHalf);
  }
  return sums;
}

}  // namespace

bool multiply_as_cube(const c10::FunctionSchema& schema, std::vector<c10::IValue>& stack) {
  const std::string& name = schema.name();
  const bool adds = name == "aten::addmm" || name == "aten::baddbmm";
  if (!schema.overload_name().empty() || !(adds || name == "aten::mm" || name == "aten::bmm")) return false;
  const auto arguments = stack.end() - std::ssize(schema.arguments());
  const at::Tensor left = arguments[adds ? 1 : 0].toTensor();
  const at::Tensor right = arguments[adds ? 2 : 1].toTensor();
  if (!fits_cube(left, right, name.ends_with("bmm") ? 3 : 2) || arguments[0].toTensor().dtype() != left.dtype())
    return false;
  const at::Tensor sums = sums_of(left, right);
  if (adds) sums.mul_(arguments[4].toScalar());
  if (adds && !arguments[3].toScalar().equal(0)) sums.add_(arguments[0].toTensor(), arguments[3].toScalar());
  stack.erase(arguments, stack.end());
  stack.emplace_back(sums.to(left.scalar_type()));
  return true;
}

}  // namespace ptosim::npu
