// The host's part in setting up asynchronous copies.
#pragma once

#include "acl/acl.h"

namespace pto::comm::sdma {

/// ptosim's engine keeps nothing in the workspace, but kernels test that they have one.
class SdmaWorkspaceManager {
 public:
  bool Init() {
    return workspace_ != nullptr || aclrtMalloc(&workspace_, kBytes, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_SUCCESS;
  }
  void Finalize() {
    aclrtFree(workspace_);
    workspace_ = nullptr;
  }
  void* GetWorkspaceAddr() const { return workspace_; }

 private:
  static constexpr size_t kBytes = 16 << 10;
  void* workspace_ = nullptr;
};

}  // namespace pto::comm::sdma
