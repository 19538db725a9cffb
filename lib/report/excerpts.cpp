#include "report/excerpts.h"

#include "annotate/excerpts.h"

namespace perfsift::report {

RowExcerpts::RowExcerpts(const Report& report)
    : report_(report), key_(report.schema().find_key("symoffexcerpt")) {
  const Options& options = report.schema().options;
  annotate::Options listing = options.listing;
  listing.naming = report.schema().plan.naming;
  if (key_) excerpts_ = std::make_unique<annotate::Excerpts>(listing, options.sources);
}

RowExcerpts::~RowExcerpts() = default;

void RowExcerpts::write(const Table& table, RowId row, RowSink sink) {
  if (!applies_to(table, row)) return;
  const profile::LocationId location = report_.profile().frames[table.origin(row).frame].location;
  if (const std::optional<ElfAddress> address = report_.profile().place(location).address)
    excerpts_->render(*report_.profile()[location].binary, *address, sink);
}

void RowExcerpts::write_under(const Table& table, RowId row, RowSink sink) {
  constexpr size_t margin = 12;
  bool has_any = false;
  write(table, row, [&](const Row& line) {
    has_any = true;
    sink(Row().add_blanks(margin).add(line));
  });
  if (has_any) sink(Row());
}

}  // namespace perfsift::report
