#include <fmt/format.h>

#include "base/file.h"
#include "exported.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;

class Tables : public Exported {};

TEST_F(Tables, DuckDbRunsTheDocumentedQuery) {
  REQUIRE_TOOL("duckdb");
  const std::string page = FileDescriptor::open(source_path("docs/exports.md")).read_all();
  const size_t start = page.find("SELECT");
  write("query.sql", page.substr(start, page.find(';', start) - start));
  run(fmt::format("perfsift script {} --format jsonl -o samples.jsonl", s390x));
  const nlohmann::json rows = nlohmann::json::parse(run("duckdb -json <query.sql"));

  const Periods expected = reported(s390x + std::string("-s sym -U"));
  ASSERT_GT(rows.size(), 3);
  EXPECT_EQ(rows[0]["sym"], costliest(expected));
  for (const nlohmann::json& row : rows) EXPECT_EQ(row["period"], expected.at(row["sym"])) << row;
}

TEST_F(Tables, KeepOddNamesAsText) {
  REQUIRE_PERF();
  record_odd_names();
  EXPECT_THAT(run("perfsift report -s sym --format csv"),
              testing::AllOf(HasSubstr(",'=1+1"), testing::Not(HasSubstr(",=1+1"))));
  const std::string report = nlohmann::json::parse(run("perfsift report -s sym --format json")).dump();
  for (const char* name : {odd_main, odd_mid, odd_hot})
    EXPECT_THAT(report, HasSubstr(nlohmann::json(name).dump()));

  REQUIRE_TOOL("duckdb");
  run("perfsift script --format jsonl -o samples.jsonl");
  const nlohmann::json rows = nlohmann::json::parse(
      run("duckdb -json -c \"SELECT list_transform(stack, lambda frame: frame.sym)[1:3] AS names "
          "FROM 'samples.jsonl' GROUP BY ALL ORDER BY count(*) DESC LIMIT 1\""));
  EXPECT_EQ(rows.at(0)["names"], nlohmann::json::array({odd_hot, odd_mid, odd_main}));
}

}  // namespace
}  // namespace perfsift::test
