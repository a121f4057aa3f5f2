// How an extension hands a launch to torch_npu. The vendor's queues it for another thread, and ptosim's runs it at
// once.
#pragma once

#include <ATen/ATen.h>

#include <functional>
#include <string>

#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace at_npu::native {

using PROC_FUNC = std::function<int()>;

class OpCommand {
 public:
  static void RunOpApi(const std::string& name, const PROC_FUNC& launch, bool sync = false) {
    const int status = launch();
    TORCH_CHECK(status == 0, name, " failed with the status ", status);
    if (sync) c10_npu::getCurrentNPUStream().synchronize();
  }
  static void RunOpApiV2(const std::string& name, const PROC_FUNC& launch, bool sync = false) {
    RunOpApi(name, launch, sync);
  }

  OpCommand& Name(const std::string& name) {
    name_ = name;
    return *this;
  }
  OpCommand& SetCustomHandler(PROC_FUNC launch) {
    launch_ = std::move(launch);
    return *this;
  }
  void Run() const {
    TORCH_CHECK(launch_, "ptosim lacks the vendor's op ", name_);
    RunOpApi(name_, launch_);
  }

 private:
  std::string name_;
  PROC_FUNC launch_;
};

}  // namespace at_npu::native
