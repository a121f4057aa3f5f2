// ptosim compare: results from anywhere, against goldens.
#pragma once

#include "frontends/driver/io/request.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

/// What is left empty comes from the case, or from a .npy file.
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

/// The one that is named, or else the one that lies with the golden.
std::optional<std::filesystem::path> case_of(const CompareRequest& request);

/// Bad input does not throw: it is a finding in the report.
traces::Report compare_files(const CompareRequest& request);

}  // namespace ptosim::driver
