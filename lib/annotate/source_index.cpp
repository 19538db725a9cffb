#include "annotate/source_index.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "annotate/subject_match.h"
#include "base/error.h"
#include "base/hash.h"
#include "datatype/attribution.h"
#include "symbols/jit_names.h"
#include "symbols/names.h"

namespace perfsift::annotate {
namespace {

using profile::Cost;
using profile::LocationId;

// Whether `typed` is the path, its last parts, or leads to it from the working folder.
bool names_source_file(const std::string& typed, std::string_view path) {
  const std::string normal = std::filesystem::path(path).lexically_normal();
  for (const std::string_view form : {path, std::string_view(normal)})
    if (form == typed || form.ends_with("/" + typed)) return true;
  std::error_code ignored;
  return std::filesystem::absolute(typed, ignored).lexically_normal() == normal;
}

Cost cost_in_code(const Costs& costs) { return Cost(costs.self) += costs.inlined; }

[[noreturn]] void fail_without_debug_info(std::string_view what, const symbols::Binary& binary) {
  fail("{} has no source lines: {} has no debug information for it", what, binary.short_name());
}

}  // namespace

// Gives listings their lines and costs. A group is a listing, or after those a line of one.
class SourceIndex::Summer {
 public:
  Summer(const SourceIndex& index, std::vector<SourceListing> listings,
         FunctionRef<ListingId(const Site&)> listing_of)
      : index_(index), listings_(std::move(listings)), groups_(index.sites_.size()) {
    index.for_each_site([&](LocationId location, const Site& site) {
      const ListingId listing = listing_of(site);
      if (!listing) return;
      const auto [file, number] = site.source.position;
      const auto [known, is_new] =
          line_groups_.try_emplace({listing.index(), file, number}, listings_.size() + lines_.size());
      if (is_new) lines_.push_back({.number = number, .location = location});
      Groups& groups = groups_[location.index()];
      for (const uint32_t group : {listing.index(), known->second}) {
        if (std::ranges::count(groups.all, group) == 0) groups.all.push_back(group);
        if (&site == &index.sites_[location.index()].back()) groups.innermost.push_back(group);
      }
    });
  }

  // Less the lines and listings without any cost.
  std::vector<SourceListing> sum() && {
    most_in_one_location_.resize(lines_.size());
    for (size_t column = 0; column < index_.costs_.columns().size(); ++column) add_column(column);
    for (const auto& [place, group] : line_groups_) {
      const auto& [listing, path, number] = place;
      SourceListing::Line& line = lines_[group - listings_.size()];
      if (std::ranges::all_of(line.costs, [](const Costs& costs) { return costs.children == Cost(); }))
        continue;
      std::vector<SourceListing::File>& files = listings_[listing].files;
      if (files.empty() || files.back().path != path) files.push_back(file_at(path, line.location));
      files.back().lines.push_back(std::move(line));
    }
    std::erase_if(listings_, [](const SourceListing& listing) { return listing.files.empty(); });
    for (SourceListing& listing : listings_)
      std::ranges::stable_partition(
          listing.files, [&](const SourceListing::File& file) { return file.path == listing.start.file; });
    return std::move(listings_);
  }

 private:
  struct Groups {
    std::vector<uint32_t> all;
    std::vector<uint32_t> innermost;
  };

  std::vector<Costs>& costs_of(size_t group) {
    return group < listings_.size() ? listings_[group].totals : lines_[group - listings_.size()].costs;
  }

  void add_column(size_t column) {
    const std::vector<Cost> children = index_.costs_.children_costs(
        column, listings_.size() + lines_.size(), [&](LocationId location, FunctionRef<void(size_t)> visit) {
          for (const uint32_t group : groups_[location.index()].all) visit(group);
        });
    for (size_t group = 0; group < children.size(); ++group)
      costs_of(group).push_back({.children = children[group]});
    const std::vector<Cost> own = index_.costs_.own_costs(column);
    for (size_t location = 0; location < own.size(); ++location) {
      if (own[location] == Cost()) continue;
      const Groups& groups = groups_[location];
      for (const uint32_t group : groups.all) {
        Costs& costs = costs_of(group).back();
        (std::ranges::count(groups.innermost, group) > 0 ? costs.self : costs.inlined) += own[location];
        if (group >= listings_.size())
          note_samples(group - listings_.size(), LocationId(location), own[location]);
      }
    }
  }

  void note_samples(size_t line, LocationId location, Cost cost) {
    if (cost.samples > most_in_one_location_[line]) {
      most_in_one_location_[line] = cost.samples;
      lines_[line].location = location;
    }
    const auto* accesses = index_.profile_.result<datatype::Attribution>();
    if (accesses != nullptr && (*accesses)[location].verdict == datatype::Verdict::Typed)
      lines_[line].accesses.emplace_back(&(*accesses)[location], cost.samples);
  }

  SourceListing::File file_at(std::string_view path, LocationId location) const {
    const profile::Place& place = index_.profile_.place(location);
    return {.path = path,
            .binary = index_.profile_[location].binary,
            .code = place.symbol != nullptr ? disasm::extent_of(*place.symbol)
                                            : disasm::Extent{place.address.value_or(ElfAddress()), 1}};
  }

  const SourceIndex& index_;
  std::vector<SourceListing> listings_;
  std::vector<Groups> groups_;  // by location
  // By listing, file and line.
  std::map<std::tuple<uint32_t, std::string_view, uint32_t>, uint32_t> line_groups_;
  std::vector<SourceListing::Line> lines_;
  std::vector<uint64_t> most_in_one_location_;  // by line, in samples
};

SourceIndex::SourceIndex(const CostIndex& costs, const Workers& workers)
    : costs_(costs), profile_(costs.profile()), sites_(profile_.locations.size()) {
  workers.for_each_spread(sites_.size(),
                          [&](size_t index, unsigned) { sites_[index] = read_sites(LocationId(index)); });
  identify_functions(workers);
}

// Where the profile has a location's inlined frames, a stack filter may have taken some away.
std::vector<SourceIndex::Site> SourceIndex::read_sites(LocationId id) const {
  const profile::Location& location = profile_[id];
  const profile::Place& place = profile_.place(id);
  std::vector<profile::Frame> frames;
  if (profile_.frames.size() > 0)
    for (const profile::FrameId frame : profile_.frames.in_stack(id))
      if (frame != profile::FrameTable::whole(id)) frames.push_back(profile_.frames[frame]);
  if (frames.empty()) frames = profile::frames_at(id, location, place, true);
  if (std::ranges::all_of(frames, [](const auto& frame) { return frame.source.position.file.empty(); }))
    return {};
  std::vector<Site> sites;
  for (const profile::Frame& frame : frames) {
    Site& site = sites.emplace_back(Site{frame.function(location, place), frame.source});
    // Assembly has lines and no functions, and a stripped binary no symbols beside its debug information.
    if (site.source.function.empty()) site.source.function = site.use.raw_name;
    if (!frame.is_inlined && !has_name(place)) site.use.raw_name = site.source.function;
  }
  return sites;
}

// The variants of a constructor, and the instances of a generic in Rust, differ only in their mangled names.
// A JIT's compilations of a method differ in the mark of their tier.
void SourceIndex::identify_functions(const Workers& workers) {
  HashMap<std::string_view, size_t> name_numbers;
  std::vector<std::string_view> raw_names;
  for_each_site([&](LocationId, const Site& site) {
    if (name_numbers.try_emplace(site.source.function, raw_names.size()).second)
      raw_names.push_back(site.source.function);
  });
  std::vector<std::string> names(raw_names.size());
  workers.for_each_spread(names.size(), [&](size_t index, unsigned) {
    names[index] = symbols::jit_method_name(symbols::demangle(raw_names[index]));
  });

  std::map<std::tuple<const symbols::Binary*, uint32_t, std::string_view, std::string_view>, FunctionId>
      known;
  for (std::vector<Site>& sites : sites_) {
    for (Site& site : sites) {
      const dwarf::SourceLine declaration = site.source.declaration;
      const auto [entry, is_new] = known.try_emplace(
          {site.use.binary, declaration.line, names[name_numbers.at(site.source.function)], declaration.file},
          functions_.size());
      if (is_new) functions_.push_back({site.use, declaration});
      site.function = entry->second;
      // A clone's name is longer than its original's.
      profile::FunctionUse& use = functions_[site.function.index()].use;
      if (site.use.start && (!use.start || site.use.raw_name.size() < use.raw_name.size())) use = site.use;
    }
  }
}

void SourceIndex::for_each_site(FunctionRef<void(LocationId, const Site&)> visit) const {
  for (size_t index = 0; index < sites_.size(); ++index)
    for (const Site& site : sites_[index]) visit(LocationId(index), site);
}

std::vector<SourceListing> SourceIndex::list_functions(
    FunctionRef<bool(LocationId, const Site&)> is_chosen) const {
  std::vector<SourceListing> listings;
  std::vector<ListingId> by_function(functions_.size());
  for_each_site([&](LocationId location, const Site& site) {
    if (by_function[site.function.index()] || !is_chosen(location, site)) return;
    by_function[site.function.index()] = ListingId(listings.size());
    const Function& function = functions_[site.function.index()];
    listings.push_back({.function = function.use, .start = function.declaration});
  });
  return Summer(*this, std::move(listings),
                [&](const Site& site) { return by_function[site.function.index()]; })
      .sum();
}

std::vector<SourceListing> SourceIndex::list_named(const Request& request) const {
  if (parse_address(request.symbol)) {
    const std::vector<Subject> subjects = annotate::select(costs_, request).subjects;
    return list_functions([&](LocationId location, const Site& site) {
      return &site == sites_[location.index()].data() &&
             std::ranges::any_of(subjects, [&](const Subject& subject) {
               return subject.binary == site.use.binary &&
                      subject.extent.holds(profile_.place(location).address.value_or(ElfAddress()));
             });
    });
  }
  std::vector<profile::FunctionUse> uses;
  for_each_site([&](LocationId, const Site& site) {
    if (request.binaries.keeps_binary({site.use.binary})) uses.push_back(site.use);
  });
  profile::CodeFilter filter = profile::CodeFilter::of_function(request.symbol);
  filter.prefer_whole_matches_among(uses);
  profile::CodeMatcher matcher(filter);
  return list_functions([&](LocationId, const Site& site) {
    return request.binaries.keeps_binary({site.use.binary}) && matcher.is_named(site.use);
  });
}

std::vector<SourceListing> SourceIndex::list_files(const Request& request) const {
  std::vector<SourceListing> listings;
  HashMap<std::string_view, ListingId> by_path;
  for_each_site([&](LocationId, const Site& site) {
    const auto [known, is_new] = by_path.try_emplace(site.source.position.file);
    if (!is_new || !names_source_file(request.symbol, known->first)) return;
    known->second = ListingId(listings.size());
    listings.emplace_back();
  });
  return Summer(*this, std::move(listings),
                [&](const Site& site) {
                  return request.binaries.keeps_binary({site.use.binary})
                             ? by_path.at(site.source.position.file)
                             : ListingId();
                })
      .sum();
}

void SourceIndex::fail_no_lines(const Request& request) const {
  if (request.symbol.empty())
    fail("no sample has a source line: the sampled code has no debug information, or the filters leave none");
  if (request.symbol.find('/') != std::string::npos || std::filesystem::path(request.symbol).has_extension())
    if (!has_cost(costs_, request))
      fail("no sample came through a function or a source file '{}'", request.symbol);
  // This throws for a name that nothing has, and gives the nearest.
  const Subject subject = annotate::select(costs_, request).subjects.at(0);
  if (subject.hits.empty() && !profile::source_line({subject.binary}, {subject.extent.start}).file.empty())
    fail("no sample came through '{}'; without --source-only, annotate shows its code", request.symbol);
  fail_without_debug_info(fmt::format("'{}'", request.symbol), *subject.binary);
}

std::vector<SourceListing> SourceIndex::select(const Request& request, bool with_callers) const {
  if (costs_.columns().empty()) fail("the recording has no samples to annotate");
  std::vector<SourceListing> listings = !request.symbol.empty()
                                            ? list_named(request)
                                            : list_functions([&](LocationId location, const Site& site) {
                                                return &site == sites_[location.index()].data() &&
                                                       request.binaries.keeps_binary({site.use.binary});
                                              });
  if (listings.empty() && !request.symbol.empty()) listings = list_files(request);
  if (listings.empty()) fail_no_lines(request);

  const auto heat = [&](const Costs& costs) {
    return with_callers || !request.symbol.empty() ? costs.children : cost_in_code(costs);
  };
  std::erase_if(listings, [&](const SourceListing& listing) {
    for (size_t column = 0; column < listing.totals.size(); ++column)
      if (const Cost cost = heat(listing.totals[column]);
          cost != Cost() &&
          (!request.symbol.empty() ||
           profile::percent_of(cost, costs_.columns()[column].total) >= request.percent_limit))
        return false;
    return true;
  });
  std::ranges::stable_sort(listings, [&](const SourceListing& left, const SourceListing& right) {
    return std::ranges::lexicographical_compare(right.totals, left.totals, {}, heat, heat);
  });
  return listings;
}

SourceListing SourceIndex::function_at(LocationId location, size_t depth) const {
  const std::vector<Site>& sites = sites_[location.index()];
  if (profile_[location].binary == nullptr) fail("this code is in no binary");
  if (sites.empty()) fail_without_debug_info("this code", *profile_[location].binary);
  const Site& wanted = sites[std::min(depth, sites.size() - 1)];
  std::vector<SourceListing> listings =
      list_functions([&](LocationId, const Site& site) { return &site == &wanted; });
  if (listings.empty()) fail("no sample came through this function");
  return std::move(listings[0]);
}

}  // namespace perfsift::annotate
