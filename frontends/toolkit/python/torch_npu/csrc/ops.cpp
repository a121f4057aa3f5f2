// PyTorch's ordinary ops and copies on the device. The CPU's kernels compute them, on the device's memory in place.
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_to_copy_native.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like_native.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/strides.h>
#include <torch/library.h>

#include <algorithm>
#include <deque>
#include <span>

#include "device.hpp"

namespace ptosim::npu {
namespace {

/// How an op uses a tensor.
enum class Use : uint8_t {
  Read,
  MayRead,  // The result may not depend on it, as in addmm with a beta of 0.
  Update,   // Some of its elements may stay as they are.
  Overwrite,
};

bool writes(Use use) { return use == Use::Update || use == Use::Overwrite; }

bool contains_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

/// The tensors of one op, as the CPU sees them.
class HostViews {
 public:
  /// Returns a CPU tensor on the same bytes. A tensor that is not on the device is returned as it is.
  at::Tensor add(const at::Tensor& tensor, Use use) {
    if (!is_on_device(tensor)) return tensor;
    if (!device_) device_ = tensor.device();
    const auto same =
        std::ranges::find_if(operands_, [&](const Operand& each) { return each.on_device.is_same(tensor); });
    // The CPU's kernels compare tensors and storages, to refuse a result that overlaps an input.
    return operands_.emplace_back(Operand{tensor, same != operands_.end() ? same->on_host : view_of(tensor), use})
        .on_host;
  }

  c10::Device device() const { return device_.value_or(current_device()); }
  void set_device(c10::Device device) { device_ = device.has_index() ? device : current_device(); }

  /// Puts the op on the current stream. Call it before the CPU computes.
  void start(const char* name, bool is_inexact) const {
    std::deque<std::vector<int64_t>> strides;
    std::vector<ptosimView> views;
    for (const Operand& each : operands_) {
      const at::Tensor& tensor = each.on_device;
      if (tensor.numel() == 0) continue;
      for (int64_t& stride : strides.emplace_back(tensor.strides().vec())) stride *= tensor.element_size();
      views.push_back({tensor.const_data_ptr(), tensor.element_size(), strides.back().size(), tensor.sizes().data(),
                       strides.back().data(), each.use != Use::Overwrite, writes(each.use), each.use == Use::Read});
    }
    ptosimStartOp(name, current_stream(), views.data(), views.size(), is_inexact);
  }

  /// Brings back each result that the CPU's kernel has given another shape or another storage.
  void finish(const char* name) const {
    for (const auto& [on_device, on_host, use] : operands_) {
      const bool has_moved = on_host.storage().data() != host_address(on_device.storage());
      if (!writes(use) ||
          (!has_moved && on_host.sizes() == on_device.sizes() && on_host.strides() == on_device.strides()))
        continue;
      const at::Tensor values = has_moved ? on_host : on_host.clone();
      set_geometry(on_device, on_host.sizes(), c10::contiguous_strides(on_host.sizes()), on_device.storage_offset());
      write(name, on_device, values);
    }
  }

  /// Returns the device's tensor for one that the CPU's kernel has returned.
  at::Tensor result_of(const char* name, const at::Tensor& result) const {
    if (!result.defined() || !result.is_cpu()) return result;
    for (const Operand& each : operands_) {
      if (each.on_host.is_same(result)) return each.on_device;
    }
    TORCH_CHECK_NOT_IMPLEMENTED(result.layout() == c10::kStrided && !result.is_quantized(), "ptosim's npu lacks ", name,
                                ", as it has no sparse or quantised tensors");
    at::Tensor copy = at::empty(result.sizes(), result.options().device(device()));
    write(name, copy, result);
    return copy;
  }

  /// Copies between tensors of any types and layouts.
  static void write(const char* name, const at::Tensor& dst, const at::Tensor& src) {
    HostViews views;
    const at::Tensor from = views.add(src, is_on_device(dst) ? Use::MayRead : Use::Read);
    const at::Tensor to = views.add(dst, Use::Overwrite);
    views.start(name, false);
    to.copy_(from);
  }

 private:
  struct Operand {
    at::Tensor on_device;
    at::Tensor on_host;
    Use use;
  };

  static void* host_address(const c10::Storage& storage) {
    void* address = storage.nbytes() > 0 ? ptosimHostAddress(storage.data(), storage.nbytes()) : nullptr;
    TORCH_CHECK(address != nullptr || storage.nbytes() == 0, "a tensor on the npu lies in no allocation of the device");
    return address;
  }

  at::Tensor view_of(const at::Tensor& tensor) const {
    const auto alias =
        std::ranges::find_if(operands_, [&](const Operand& each) { return each.on_device.is_alias_of(tensor); });
    c10::Storage storage =
        alias != operands_.end()
            ? alias->on_host.storage()
            : c10::Storage(c10::Storage::use_byte_size_t(), tensor.storage().nbytes(),
                           {host_address(tensor.storage()), c10::kCPU}, c10::GetCPUAllocator(), true);
    at::Tensor view = at::detail::make_tensor<c10::TensorImpl>(
        std::move(storage), c10::DispatchKeySet(c10::DispatchKey::CPU), tensor.dtype());
    view.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(), tensor.storage_offset());
    view._set_conj(tensor.is_conj());
    view._set_neg(tensor.is_neg());
    return view;
  }

  std::vector<Operand> operands_;
  std::optional<c10::Device> device_;
};

/// Replaces each tensor in a value, which may be a list, by what `replace` returns for it.
template <typename Replace>
void replace_tensors(c10::IValue& value, const Replace& replace) {
  if (value.isTensor()) value = replace(value.toTensor());
  if (!value.isTensorList() && !value.isOptionalTensorList()) return;
  const c10::impl::GenericList list = value.toList().copy();
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (const c10::IValue& element = list.get(i); element.isTensor()) list.set(i, replace(element.toTensor()));
  }
  value = list;
}

Use use_of(const c10::Argument& argument, std::string_view op) {
  if (argument.alias_info() == nullptr || !argument.alias_info()->isWrite())
    return contains_any(op, {"addmm", "addmv", "addr", "addbmm"}) ? Use::MayRead : Use::Read;
  return argument.is_out() || contains_any(op, {"::fill_", "::zero_", "::normal_", "::uniform_", "::random_"})
             ? Use::Overwrite
             : Use::Update;
}

void compute_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  const char* name = schema.name().c_str();
  HostViews views;
  const bool needs_one_device = op.hasTag(at::Tag::pointwise) || contains_any(name, {"mm", "::cat"});
  auto value = stack->end() - std::ssize(schema.arguments());
  for (const c10::Argument& argument : schema.arguments()) {
    const Use use = use_of(argument, name);
    replace_tensors(*value, [&](const at::Tensor& tensor) {
      TORCH_CHECK(
          !needs_one_device || !tensor.defined() || is_on_device(tensor) || tensor.dim() == 0 || tensor.numel() == 0,
          "Expected all tensors to be on the same device, but ", name, " has ", argument.name(), " on ",
          tensor.device());
      return views.add(tensor, use);
    });
    if (value->isDevice() && value->toDevice().type() == kNpu) {
      views.set_device(value->toDevice());
      *value = c10::Device(c10::kCPU);
    }
    if (argument.name() == "generator") *value = on_host(value->isNone() ? default_generator() : value->toGenerator());
    ++value;
  }
  views.start(name, contains_any(name, {"index", "gather", "scatter", "masked", "embedding", "::take", "::put"}));
  if (!multiply_as_cube(schema, *stack)) op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
  views.finish(name);
  // A board must finish the op before the host can know a number or a shape that depends on data.
  bool waits = op.hasTag(at::Tag::dynamic_output_shape) && schema.name() != "aten::index";
  for (c10::IValue& result : std::span(*stack).last(schema.returns().size())) {
    waits = waits || result.isScalar();
    replace_tensors(result, [&](const at::Tensor& tensor) { return views.result_of(name, tensor); });
  }
  if (waits) wait_for_stream();
}

at::Tensor copy_from(const at::Tensor& src, const at::Tensor& dst, bool non_blocking) {
  constexpr const char* kName = "aten::copy_";
  if (dst.numel() == 0) return dst;
  const bool is_plain = src.dtype() == dst.dtype() && src.sizes() == dst.sizes() && src.strides() == dst.strides() &&
                        dst.is_non_overlapping_and_dense() && src.is_conj() == dst.is_conj() &&
                        src.is_neg() == dst.is_neg() && !src.is_alias_of(dst);
  if (is_plain) {
    ptosimCopy(kName, current_stream(), dst.mutable_data_ptr(), src.const_data_ptr(), dst.nbytes());
  } else {
    // A pinned tensor may still be in use by an earlier copy, which is on this stream if the program is right.
    if (!is_on_device(src) || !is_on_device(dst)) wait_for_stream();
    HostViews::write(kName, dst, src);
  }
  if ((!non_blocking || !is_plain) && !(is_on_device(src) && is_on_device(dst))) wait_for_stream();
  return dst;
}

// A new tensor that is made from one on the device is contiguous, as in torch_npu 2.10.0. Kernels take raw pointers,
// and so depend on that.

c10::MemoryFormat format_of_copy(std::optional<c10::MemoryFormat> asked) {
  return !asked || asked == c10::MemoryFormat::Preserve ? c10::MemoryFormat::Contiguous : *asked;
}

at::Tensor empty_like(const at::Tensor& tensor, std::optional<c10::ScalarType> dtype, std::optional<c10::Layout> layout,
                      std::optional<c10::Device> device, std::optional<bool> is_pinned,
                      std::optional<c10::MemoryFormat> format) {
  const bool is_for_device = device.value_or(tensor.device()).type() == kNpu;
  return at::native::empty_like(tensor, dtype, layout, device, is_pinned,
                                is_for_device ? format_of_copy(format) : format);
}

at::Tensor clone(const at::Tensor& tensor, std::optional<c10::MemoryFormat> format) {
  return at::empty(tensor.sizes(), tensor.options(), format_of_copy(format)).copy_(tensor);
}

at::Tensor to_copy(const at::Tensor& tensor, std::optional<c10::ScalarType> dtype, std::optional<c10::Layout> layout,
                   std::optional<c10::Device> device, std::optional<bool> is_pinned, bool non_blocking,
                   std::optional<c10::MemoryFormat> format) {
  if (is_on_device(tensor) && !format) format = c10::MemoryFormat::Contiguous;
  return at::native::_to_copy(tensor, dtype, layout, device, is_pinned, non_blocking, format);
}

/// Whether the CPU has a kernel of its own for the op, which PyTorch would pass over for a form that serves any device.
/// Such a form keeps the strides of its inputs, and some ask the backend for further kernels.
bool needs_host_kernel(const c10::OperatorName& name) {
  const std::optional<c10::OperatorHandle> op = c10::Dispatcher::singleton().findSchema(name);
  if (!op || !name.name.starts_with("aten::") || op->hasKernelForDispatchKey(c10::DispatchKey::PrivateUse1))
    return false;
  return op->hasKernelForDispatchKey(c10::DispatchKey::CPU) &&
         (op->hasKernelForDispatchKey(c10::DispatchKey::CompositeExplicitAutograd) ||
          op->hasKernelForDispatchKey(c10::DispatchKey::CompositeExplicitAutogradNonFunctional));
}

}  // namespace

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<compute_on_host>());
}

// An extension's op needs no autograd kernel. Only newer versions of PyTorch see to that themselves.
TORCH_LIBRARY_IMPL(_, AutogradPrivateUse1, library) {
  if (!c10::Dispatcher::singleton().hasBackendFallbackForDispatchKey(c10::DispatchKey::AutogradPrivateUse1))
    library.fallback(torch::CppFunction::makeFallthrough());
}

// PyTorch would resolve a conjugated or negated view with a copy before this copy, and so without end.
TORCH_LIBRARY_IMPL(aten, Conjugate, library) { library.impl("_copy_from", torch::CppFunction::makeFallthrough()); }
TORCH_LIBRARY_IMPL(aten, Negative, library) { library.impl("_copy_from", torch::CppFunction::makeFallthrough()); }

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("_copy_from", copy_from);
  library.impl("_to_copy", to_copy);
  library.impl("clone", clone);
  library.impl("empty_like", empty_like);
  for (const char* name : {"convolution", "convolution_backward"})
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<compute_on_host>());
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
    if (needs_host_kernel(name))
      library.impl(c10::toString(name).c_str(), torch::CppFunction::makeFromBoxedFunction<compute_on_host>());
  }
}

}  // namespace ptosim::npu
