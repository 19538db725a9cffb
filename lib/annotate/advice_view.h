#pragma once

#include "advice/advice.h"
#include "base/json_writer.h"
#include "base/row.h"

namespace perfsift::annotate {

void render_advice(const advice::Advice& advice, RowSink sink);

// One object. docs/layout-advice.md has the schema.
void write_advice(JsonWriter& json, const advice::Advice& advice);

}  // namespace perfsift::annotate
