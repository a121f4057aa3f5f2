// What ptosim's torch_npu and its pytest plugin need of the device besides ACL. It is no interface for users. It is
// plain C, since PyTorch may be built for another ABI of C++.
#pragma once

#include "acl/acl.h"

/// The bytes of a tensor that an op uses. The strides are in bytes.
struct ptosimView {
  const void* first;
  int64_t element_bytes;
  size_t rank;
  const int64_t* sizes;
  const int64_t* strides;
  bool reads;
  bool writes;
  bool needs_values;  // The result depends on what it reads.
};

extern "C" {

/// Returns a new stream that findings call by this name.
aclrtStream ptosimCreateStream(const char* name);

/// Allocates the storage of a tensor, or returns null. As with PyTorch's caching allocator, the next tensor of the same
/// stream may get the memory of a freed one at once, unless ptosimRecordStream has named the streams that still use it.
void* ptosimAllocateTensor(size_t bytes, aclrtStream stream);
void ptosimFreeTensor(void* storage);
void ptosimRecordStream(void* storage, aclrtStream stream);
/// Returns the host memory behind these bytes of the device, or null if they are not in one allocation.
void* ptosimHostAddress(const void* first, size_t bytes);

/// Frees memory from aclrtMallocHost, which PyTorch keeps until its copies have finished.
void ptosimFreePinned(void* storage);
bool ptosimIsPinned(const void* address);

/// Puts an op on a stream, just before the host computes it. With `is_inexact`, its data select among the views' bytes.
void ptosimStartOp(const char* name, aclrtStream stream, const ptosimView* views, size_t count, bool is_inexact);
/// Copies bytes on a stream, as aclrtMemcpyAsync does, under the name of an op.
void ptosimCopy(const char* name, aclrtStream stream, void* dst, const void* src, size_t bytes);

/// Adds left x right to the sums with the arithmetic of tmatmul. All three are dense matrices in host memory. With
/// `is_half`, the factors have the values of f16.
void ptosimAddProduct(float* sums, const float* left, const float* right, int64_t rows, int64_t depth, int64_t columns,
                      bool is_half);

/// Returns the reports with findings since the last call, as JSON. With `ends_test` it also waits for the device, so
/// that no later test can race with this one. The text lasts until the thread's next call.
const char* ptosimTakeFindings(bool ends_test);
/// Returns the summary of the launches in a log. The text lasts until the thread's next call.
const char* ptosimSummarise(const char* log);
}
