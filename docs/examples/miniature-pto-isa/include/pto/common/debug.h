// A board's build leaves the library's assertions out.
#pragma once

#define PTO_ASSERT(condition, message) ((void)0)
