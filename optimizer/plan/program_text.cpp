#include "optimizer/plan/program_text.h"
