#pragma once

#include <map>
#include <optional>
#include <set>

#include "text/corpus.h"

namespace winnow::text_test {

bool FitsWildcards(std::string_view pattern, std::string_view word);
std::size_t EditsBetween(std::string_view a, std::string_view b);

// What a query means, by trying everything in every row. The texts are lower-case words parted by
// spaces, with no stems or stop words, and each kWords is one word.
class NaiveSearch {
 public:
  NaiveSearch(const std::vector<Texts>& texts, std::vector<double> weights);

  // For each row: its score, if it matches.
  std::vector<std::optional<double>> Run(const TextQuery& query, Ranker ranker);

 private:
  struct Use {
    const TextQuery* word;
    std::uint32_t field;
    int position;
    friend auto operator<=>(const Use&, const Use&) = default;
  };
  using Uses = std::set<Use>;
  using Ends = std::pair<int, int>;
  using Spans = std::map<Ends, Uses>;
  struct Match {
    double okapi = 0;
    Uses uses;
  };
  struct Facts {
    int place;
    std::string key;
    std::map<std::string, std::size_t> edits = {};  // Of the words that it stands for.
    std::vector<double> idfs = {};                  // Okapi's, by field.
    double rows = 0;                                // That have it in any field that counts.
  };

  void Learn(const TextQuery& query, bool is_in_phrase, int& place);
  [[nodiscard]] std::optional<Match> MatchRow(const TextQuery& query) const;
  [[nodiscard]] Spans SpansOf(const TextQuery& query, std::uint32_t field) const;
  [[nodiscard]] Spans SpansOfWord(const TextQuery& query, std::uint32_t field) const;
  void Chain(const TextQuery& query, const std::vector<Spans>& parts, const Numbers& order,
             std::size_t done, Ends ends, int others, const Uses& uses, Spans& out) const;
  // Of the words, wherever they are.
  [[nodiscard]] std::optional<double> OkapiOf(const TextQuery& query, std::uint32_t field) const;
  [[nodiscard]] double Saturate(double count, std::uint32_t field) const;
  [[nodiscard]] double Manticore(const Uses& uses, Ranker ranker) const;

  std::vector<std::vector<Texts>> words_;  // By field, and then by row.
  std::vector<std::map<std::string, Numbers>> rows_of_;
  std::vector<double> mean_lengths_;
  std::vector<double> weights_;
  std::map<const TextQuery*, Facts> facts_;
  std::size_t row_ = 0;
};

}  // namespace winnow::text_test
