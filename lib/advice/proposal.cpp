#include "advice/proposal.h"

#include <fmt/format.h>

#include <algorithm>

#include "advice/search.h"
#include "advice/source_text.h"
#include "advice/wording.h"
#include "base/text.h"

namespace perfsift::advice {
namespace {

constexpr double least_gain = 0.05;

// The line in the function itself, and not in what is inlined there.
std::string place_of(const CodeRegion& region, const profile::Speller& speller) {
  const std::vector<dwarf::SourceFrame> frames =
      profile::source_frames({.binary = region.binary}, {region.address, region.function});
  if (frames.empty() || frames.back().position.line == 0) return {};
  return fmt::format("{}:{}", speller.file(frames.back().position.file), frames.back().position.line);
}

}  // namespace

std::vector<Advice::Member> members_in(const Shape& shape, const Arrangement& layout) {
  std::vector<Advice::Member> members;
  for (const Arrangement::Item& item : layout.items) {
    if (item.piece == Arrangement::padding) continue;
    const Piece& piece = shape.pieces[item.piece];
    std::vector<uint64_t> first_bits;
    piece.place(item.extent.start, &first_bits);
    for (size_t part = 0; part < piece.parts.size(); ++part)
      if (!piece.parts[part].name.empty()) members.push_back({piece.parts[part].name, first_bits[part]});
  }
  return members;
}

Proposal::Proposal(const Shape& shape, std::span<const Use> uses, const Rivals& rivals,
                   const CacheModel& model)
    : shape_(shape),
      uses_(uses),
      rivals_(rivals),
      model_(model),
      heat_(heat_of_pieces(shape, uses, &Use::wider_touches)),
      before_(shape.current_layout()),
      after_(shape.first_movable < shape.end_movable ? find_best_layout(shape, uses, rivals, model)
                                                     : before_) {
  for (const auto& [one, other] : rivals)
    if (model.may_share_line(before_.extents[one], before_.extents[other]) &&
        !model.may_share_line(after_.extents[one], after_.extents[other]))
      parted_.emplace(one, other);
  reorders_ = parts_rivals() || is_worthwhile();
  if (!reorders_) after_ = before_;
}

double Proposal::mean_lines(const Arrangement& layout, const CacheModel& model) const {
  double mean = 0;
  for (const Use& use : uses_) mean += use.share * model.lines(use.touches, layout);
  return mean;
}

// It must gain, and lose under no kind of allocation.
bool Proposal::is_worthwhile() const {
  using enum CacheModel::Allocation;
  constexpr double largest_loss = 0.02;
  for (const CacheModel::Allocation allocation : {Anywhere, Malloc, Array}) {
    const CacheModel model(model_.line_size(), shape_.alignment, allocation);
    if (mean_lines(after_, model) > (1 + largest_loss) * mean_lines(before_, model)) return false;
  }
  const double size = static_cast<double>(after_.size) / static_cast<double>(before_.size);
  const double lines = mean_lines(after_, model_) / mean_lines(before_, model_);
  return size <= 1 - least_gain || (lines <= 1 - least_gain && lines * size < 1);
}

bool Proposal::is_cold(size_t piece) const {
  constexpr double least_heat = 0.002;
  return heat_[piece] < least_heat && shape_.can_move(piece);
}

std::vector<std::string> Proposal::labels_of(const Use& use) const {
  std::vector<std::string> labels;
  for (const Arrangement::Item& item : after_.items)
    if (std::ranges::count(use.touches, item.piece, &Touch::piece) != 0)
      labels.push_back(shape_.pieces[item.piece].label);
  return labels;
}

std::string Proposal::summary() const {
  const double before = mean_lines(before_, model_);
  if (!reorders_)
    return fmt::format("Keep its order. A use touches {:.2f} cache lines, and no order{} is clearly better.",
                       before, shape_.notes.empty() ? "" : " that the reasons below allow");
  const std::string now = fmt::format("{:.2f}", before);
  const std::string then = fmt::format("{:.2f}", mean_lines(after_, model_));
  std::string text = fmt::format("Reorder its members{}. ", parts_rivals() ? " to end false sharing" : "");
  text += then == now ? fmt::format("A use still touches {} cache lines", now)
                      : fmt::format("A use then touches {} cache lines in place of {}", then, now);
  if (after_.size != before_.size)
    text += fmt::format(", and the size goes from {} to {}", before_.size, counted(after_.size, "byte"));
  return text + ".";
}

void Proposal::add_uses(Advice& advice, const profile::Naming& naming) const {
  constexpr size_t most_shown = 10;
  profile::Speller speller(naming);
  for (const Use& use : uses_.first(std::min(uses_.size(), most_shown))) {
    if (use.share < 0.01) break;
    advice.uses.push_back(
        {std::string(use.function != nullptr ? speller.spell(use.function->raw_name) : "[unknown]"),
         use.region != nullptr ? place_of(*use.region, speller) : "",
         use.region != nullptr && use.region->is_loop,
         100 * use.share,
         {model_.lines(use.touches, before_), model_.lines(use.touches, after_)},
         labels_of(use)});
  }
}

void Proposal::add_reasons(Advice& advice) const {
  constexpr size_t most_groups = 3;
  std::set<std::string> explained;
  for (const Advice::HotUse& use : advice.uses) {
    if (use.members.size() < 2 || use.lines.after > (1 - least_gain) * use.lines.before ||
        advice.reasons.size() == most_groups ||
        std::ranges::all_of(use.members, [&](const std::string& label) { return explained.contains(label); }))
      continue;
    explained.insert(use.members.begin(), use.members.end());
    advice.reasons.push_back(fmt::format("{} are neighbours, since {}{} uses them together.",
                                         listed(use.members), use.is_loop ? "a loop in " : "", use.function));
  }
  std::map<std::vector<std::string>, std::vector<std::string>> written_by_others;
  for (size_t written = 0; written < shape_.pieces.size(); ++written) {
    std::vector<std::string> others;
    for (const auto& [one, other] : parted_)
      if (one == written) others.push_back(shape_.pieces[other].label);
    if (!others.empty()) written_by_others[others].push_back(shape_.pieces[written].label);
  }
  for (const auto& [others, written] : written_by_others)
    advice.reasons.push_back(
        fmt::format("One thread writes {} while another uses {}, so they get different lines.",
                    listed(written), listed(others)));
  if (after_.size < before_.size)
    advice.reasons.push_back(
        fmt::format("Filling holes saves {}.", counted(before_.size - after_.size, "byte")));
  if (reorders_ && rivals_.size() > parted_.size())
    advice.reasons.emplace_back(
        "Members that are apart, and that different threads write and use, stay apart.");
}

// What takes more than a new order.
void Proposal::add_further_steps(Advice& advice) const {
  std::vector<std::string> labels;
  uint64_t cold_size = 0;
  for (const Arrangement::Item& item : after_.items) {
    if (item.piece == Arrangement::padding || !is_cold(item.piece)) continue;
    labels.push_back(shape_.pieces[item.piece].label);
    cold_size += item.extent.size();
    for (const Piece::Part& part : shape_.pieces[item.piece].parts) advice.cold.push_back(part.name);
  }
  if (4 * cold_size >= after_.size && cold_size > 16 && rivals_.empty())
    advice.reasons.push_back(fmt::format(
        "The hot code seldom or never uses {}. Moving {} to another struct would take {} of its {} away.",
        listed(labels), labels.size() == 1 ? "it" : "them", cold_size, counted(after_.size, "byte")));

  for (uint64_t alignment = 2 * shape_.alignment; alignment <= model_.line_size(); alignment *= 2) {
    Arrangement aligned = after_;
    aligned.size = typeinfo::aligned_up(aligned.size, alignment);
    const double lines = mean_lines(aligned, CacheModel(model_.line_size(), alignment));
    if (lines > (1 - 2 * least_gain) * mean_lines(after_, model_) || 8 * aligned.size > 9 * after_.size)
      continue;
    advice.reasons.push_back(fmt::format(
        "Aligned to {}, a use would touch {:.2f} lines. Every allocation must then keep that alignment.",
        counted(alignment, "byte"), lines));
    break;
  }
}

Advice Proposal::as_advice(const profile::Naming& naming) const {
  Advice advice{.verdict = reorders_ ? Advice::Verdict::Reorder : Advice::Verdict::NoGain,
                .summary = summary(),
                .order = members_in(shape_, after_),
                .size = after_.size,
                .lines = {mean_lines(before_, model_), mean_lines(after_, model_)}};
  add_uses(advice, naming);
  add_reasons(advice);
  advice.reasons.insert(advice.reasons.end(), shape_.notes.begin(), shape_.notes.end());
  add_further_steps(advice);
  if (reorders_) {
    advice.declaration = declaration_for(shape_, after_);
    advice.cautions = cautions_for(shape_);
  }
  return advice;
}

}  // namespace perfsift::advice
