// All that a stateful functor needs.
#pragma once

#include "RecordTable.h"
#include "SymbolTable.h"
