#pragma once

#include "advice/advice.h"
#include "base/json_writer.h"

namespace perfsift::annotate {

// One object. docs/layout-advice.md has the schema.
void write_advice(JsonWriter& json, const advice::Advice& advice);

}  // namespace perfsift::annotate
