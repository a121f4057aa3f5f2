// The device's random generators. Each has a generator of the CPU's, which draws its numbers.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/GeneratorForPrivateuseone.h>
#include <torch/csrc/api/include/torch/version.h>

#include "device.hpp"

namespace ptosim::npu {
namespace {

class Generator final : public c10::GeneratorImpl {
 public:
  explicit Generator(at::Generator host)
      : GeneratorImpl(c10::Device(kNpu, 0), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1)),
        host_(std::move(host)) {}

  const at::Generator& host() const { return host_; }
  void set_current_seed(uint64_t seed) override { host_.set_current_seed(seed ^ kSeedDifference); }
  uint64_t current_seed() const override { return host_.current_seed() ^ kSeedDifference; }
  uint64_t seed() override { return host_.seed() ^ kSeedDifference; }
  void set_offset(uint64_t offset) override { host_.set_offset(offset); }
  uint64_t get_offset() const override { return host_.get_offset(); }
  void set_state(const c10::TensorImpl& state) override { host_.unsafeGetGeneratorImpl()->set_state(state); }
  c10::intrusive_ptr<c10::TensorImpl> get_state() const override { return host_.unsafeGetGeneratorImpl()->get_state(); }

 private:
  /// With the same seed, the device must not draw the CPU's numbers.
  static constexpr uint64_t kSeedDifference = 0x9E3779B9;

  Generator* clone_impl() const override { return new Generator(host_.clone()); }

  at::Generator host_;
};

}  // namespace

at::Generator new_generator() {
  at::Generator generator = at::make_generator<Generator>(at::detail::createCPUGenerator());
  generator.set_current_seed(c10::default_rng_seed_val);
  return generator;
}

#if TORCH_VERSION_MAJOR == 2 && TORCH_VERSION_MINOR < 7
// Later versions ask the device's hooks for a new generator.
at::Generator new_generator_for(c10::DeviceIndex /*index*/) { return new_generator(); }
REGISTER_GENERATOR_PRIVATEUSE1(new_generator_for)
#endif

const at::Generator& default_generator() {
  static const at::Generator& generator = *[] {
    auto* created = new at::Generator(new_generator());
    created->seed();
    return created;
  }();
  return generator;
}

at::Generator on_host(const at::Generator& generator) {
  TORCH_CHECK(generator.device().type() == kNpu, "Expected a 'npu' device type for generator but found '",
              generator.device().type(), "'");
  return generator.get<Generator>()->host();
}

}  // namespace ptosim::npu
