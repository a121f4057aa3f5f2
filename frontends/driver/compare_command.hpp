// `ptosim compare`, which compares results from a board or any other source with goldens.
#pragma once

#include "frontends/driver/io/request.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

/// The options of `ptosim compare`. Those that are left empty come from the case, or from a .npy file.
struct CompareRequest {
  std::filesystem::path golden;  // A data file, a folder or a case.
  std::filesystem::path actual;
  std::optional<std::filesystem::path> case_file;
  std::optional<isa::DType> dtype;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<uint64_t> ulp;
  std::vector<int64_t> shape;
};

/// Returns the case that the request names, or else the case.json that lies beside the golden.
std::optional<std::filesystem::path> case_of(const CompareRequest& request);

/// Compares the files that the request names. Bad input does not throw: it becomes a finding in the report.
traces::Report compare_files(const CompareRequest& request);

}  // namespace ptosim::driver
