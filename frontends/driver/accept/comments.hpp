// `// ptosim-ignore KIND: REASON` accepts one finding at its own line or, if it stands alone, at the next line of code.
#pragma once

#include "frontends/driver/accept/acceptances.hpp"

namespace ptosim::driver {

/// Throws a located sim::Error for a ptosim-ignore comment without a known kind or without a reason.
void verify_comments(const traces::Sources& sources);
/// Returns which of the report's findings the comments accept, and adds a note to the report for each comment that
/// accepts nothing. It throws as verify_comments() does.
Acceptances accepted_by_comments(traces::Report& report);

/// Takes the reports of one file, and drops the notes on comments that some kernel of the file does use. A comment that
/// no kernel uses is noted only in the first report.
void drop_notes_on_comments_of_others(std::span<traces::Report> reports);

}  // namespace ptosim::driver
