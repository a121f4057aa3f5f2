// Recognises tables of offsets, such as cu_seqlens, in which random contents would mean negative lengths.
#pragma once

#include "frontends/driver/explore/dry_run.hpp"

namespace ptosim::driver {

/// Tells the runner which of the assumed buffers that the scalar unit reads in this dry run hold offsets. In such a
/// buffer, only the differences between elements decide the path. Returns a dry run like this one in which the offsets
/// ascend.
const DryRun& find_offset_tables(const DryRun& dry_run, DryRunner& runner);

}  // namespace ptosim::driver
