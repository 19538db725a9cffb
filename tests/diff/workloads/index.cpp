// Builds and searches an index of words, with the standard library's containers and allocator.
// Usage: index ROUNDS WORK, where WORK is how many pairs edit_distance() gets in a round.
#include <algorithm>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

[[gnu::noinline]] size_t edit_distance(const std::string& a, const std::string& b) {
  size_t row[32];
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (size_t i = 0; i < a.size(); ++i) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (a[i] != b[j])});
      diagonal = row[j + 1];
      row[j + 1] = best;
    }
  }
  return row[b.size()];
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::mt19937 random(1);
  size_t sum = 0;
  for (long round = std::stol(argv[1]); round > 0; --round) {
    std::stringstream text;
    for (int i = 0; i < 3000; ++i) text << "word" << random() % 2000 * 7919 << "_of_the_text ";
    std::vector<std::string> words;
    for (std::string word; text >> word;) words.push_back(word);
    std::map<std::string, std::vector<size_t>> places;
    std::unordered_map<std::string, int> counts;
    for (size_t i = 0; i < words.size(); ++i) {
      places[words[i]].push_back(i);
      ++counts[words[i]];
    }
    std::sort(words.begin(), words.end());
    for (long i = std::stol(argv[2]); i > 0; --i)
      sum += edit_distance(words[random() % words.size()], words[random() % words.size()]);
    sum += places.size() + counts.size();
  }
  return sum == 0;
}
