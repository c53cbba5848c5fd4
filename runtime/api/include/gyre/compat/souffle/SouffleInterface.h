// For functors that reach the tables through this header. To embed a program, use gyre/gyre.h.
#pragma once

#include <algorithm>
#include <regex>
#include <tuple>
#include <vector>

#include "SouffleFunctor.h"
#include "utility/MiscUtil.h"
