#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace winnow::keyspace {

// Who has subscribed to which prefixes of keys. Finding those of a key takes one step for each of
// its bytes that some prefix shares, however many others there are.
class PrefixTrie {
 public:
  void Add(std::string_view prefix, std::uint32_t subscriber);
  // Sets `found` to them, each once and ascending.
  void Find(std::string_view key, std::vector<std::uint32_t>& found) const;

 private:
  struct Node {
    std::string labels;  // The next byte, for each child.
    std::vector<std::uint32_t> children;
    std::vector<std::uint32_t> subscribers;
  };

  std::vector<Node> nodes_{1};
};

}  // namespace winnow::keyspace
