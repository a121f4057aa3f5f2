// What the parts of the npu device share. This code is built against the user's PyTorch, when that first imports it.
#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>

#include "ptosim/framework.h"

namespace ptosim::npu {

constexpr c10::DeviceType kNpu = c10::DeviceType::PrivateUse1;

inline bool is_on_device(const at::Tensor& tensor) { return tensor.defined() && tensor.device().type() == kNpu; }

c10::Device current_device();
aclrtStream current_stream();
/// Lets the host wait for the current stream. A failed launch is reported in its own way, so this throws nothing.
void wait_for_stream();

c10::Allocator& device_allocator();
c10::Allocator& pinned_allocator();
/// Gives a storage another size, and keeps its bytes as far as they fit.
void resize_storage(c10::StorageImpl& storage, std::size_t bytes);
/// Gives a tensor another shape, and its storage room for that.
void set_geometry(const at::Tensor& tensor, c10::IntArrayRef sizes, c10::IntArrayRef strides, int64_t offset);

/// Computes an op on the CPU tensors of the stack, if it is a matrix product of 16-bit floats. Returns whether it is.
bool multiply_as_cube(const c10::FunctionSchema& schema, std::vector<c10::IValue>& stack);

const at::Generator& default_generator();
at::Generator new_generator();
/// Returns the CPU's generator behind one of the device's.
at::Generator on_host(const at::Generator& generator);

}  // namespace ptosim::npu
