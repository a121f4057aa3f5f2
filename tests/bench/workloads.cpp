// The four workloads, each beside its limit. Three of them are also written in machine instructions.
#include "tests/bench/bare_systemc.hpp"
#include "tests/bench/limits.hpp"
#include "tests/bench/suite.hpp"
#include "tests/bench/workload.hpp"

#include "frontends/driver/launch/random.hpp"

namespace ptosim::bench {
namespace {

constexpr int64_t kAddTiles = 2048;
constexpr int64_t kAddElements = kAddTiles * 64 * 128;
constexpr int64_t kSoftmaxRows = 4096;
constexpr int64_t kSoftmaxCols = 1024;
constexpr int64_t kGemmSide = 1024;
constexpr int64_t kTinyOps = 1'000'000;
constexpr int64_t kRegisterOpsInAScope = 1280;

/// The limits get the same kind of memory as the kernels, large pages included.
void add_limit(const std::string& name, int64_t elements, const std::function<void(float*, float*, float*)>& limit) {
  add(name, [=]() -> Work {
    const auto buffers = std::make_shared<std::vector<sim::Buffer>>();
    std::array<float*, 3> data{};
    for (std::size_t i = 0; i < data.size(); ++i) {
      sim::Buffer& buffer = buffers->emplace_back("", isa::DType::F32, elements * sizeof(float),
                                                  driver::random_source(isa::DType::F32, driver::IntegerRange{}, 0, i));
      buffer.contents();
      data[i] = reinterpret_cast<float*>(buffer.data());
    }
    return [buffers, data, limit] { limit(data[0], data[1], data[2]); };
  });
}

void add_kernel(const std::string& name, const driver::Request& request) {
  const auto step = [&](void (Workload::*method)()) {
    return [request, method]() -> Work {
      return [method, workload = std::make_shared<Workload>(request)] { (*workload.*method)(); };
    };
  };
  add(name + "/data", step(&Workload::compute));
  add(name + "/run", step(&Workload::run));
  add(name + "/command", [request]() -> Work { return [request] { run_command(request); }; });
}

}  // namespace

Ratios add_workloads() {
  add_kernel("add", request_for("add", kAddTiles));
  add_limit("add/plain_loop", kAddElements, [](float* x, float* y, float* z) { plain_add(x, y, z, kAddElements); });

  add_kernel("softmax", request_for("softmax", kSoftmaxRows));
  add_limit("softmax/eigen", kSoftmaxRows * kSoftmaxCols,
            [](float* x, float* y, float* /*unused*/) { eigen_softmax(x, y, kSoftmaxRows, kSoftmaxCols); });

  add_kernel("gemm", request_for("gemm", kGemmSide));
  add_limit("gemm/eigen", kGemmSide * kGemmSide, [](float* a, float* b, float* c) { eigen_gemm(a, b, c, kGemmSide); });

  add_kernel("add_builtins", request_for("add", kAddTiles, ".cpp"));
  add_kernel("softmax_builtins", request_for("softmax", kSoftmaxRows, ".cpp"));
  add_kernel("gemm_builtins", request_for("gemm", kGemmSide, ".cpp"));

  driver::Request tiny = request_for("tiny", kTinyOps);
  add_kernel("tiny_a3", tiny);
  tiny.kernel.arch = isa::Arch::A5;
  add_kernel("tiny_a5", tiny);
  add("tiny/systemc_events", []() -> Work { return [] { run_bare_events(kTinyOps); }; });
  // About as many register ops as there are tiny ops.
  add_kernel("registers", request_for("registers", kTinyOps / kRegisterOpsInAScope));
  driver::Request registers = request_for("registers", kTinyOps / kRegisterOpsInAScope, ".cpp");
  registers.kernel.arch = isa::Arch::A5;
  add_kernel("registers_builtins", registers);

  return {{"add/run", "add/plain_loop", 2},
          {"add/run", "add/data", 1.25},
          {"add/command", "add/plain_loop"},
          {"softmax/run", "softmax/eigen"},
          {"softmax/run", "softmax/data"},
          {"softmax/command", "softmax/eigen"},
          {"gemm/run", "gemm/eigen", 2},
          {"gemm/run", "gemm/data", 1.25},
          {"gemm/command", "gemm/eigen"},
          {"add_builtins/run", "add/run", 2},
          {"softmax_builtins/run", "softmax/run", 2},
          {"gemm_builtins/run", "gemm/run", 2},
          {"registers/run", "tiny/systemc_events"},
          {"registers_builtins/run", "registers/run"},
          {"tiny_a3/run", "tiny/systemc_events", 10},
          {"tiny_a5/run", "tiny/systemc_events", 10}};
}

}  // namespace ptosim::bench
