// `// ptosim-ignore KIND: REASON` accepts one finding at its own line or, if it stands alone, at the next line of code.
#pragma once

#include "frontends/driver/accept/acceptances.hpp"

namespace ptosim::driver {

/// These two throw a located sim::Error for such a comment without a known kind or without a reason.
void verify_comments(const traces::Sources& sources);
/// Adds a note to the report for each comment that accepts nothing.
Acceptances accepted_by_comments(traces::Report& report);

/// A comment may be meant for any kernel of its file. Of their results, the first notes one that none of them needs.
void drop_notes_on_comments_of_others(std::span<traces::Report> reports);

}  // namespace ptosim::driver
