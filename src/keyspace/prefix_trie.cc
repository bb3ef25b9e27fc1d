#include "keyspace/prefix_trie.h"

#include <algorithm>

namespace winnow::keyspace {

void PrefixTrie::Add(std::string_view prefix, std::uint32_t subscriber) {
  std::uint32_t at = 0;
  for (const char byte : prefix) {
    const std::size_t child = std::min(nodes_[at].labels.find(byte), nodes_[at].labels.size());
    if (child == nodes_[at].labels.size()) {
      nodes_[at].labels += byte;
      nodes_[at].children.push_back(static_cast<std::uint32_t>(nodes_.size()));
      nodes_.emplace_back();
    }
    at = nodes_[at].children[child];
  }
  nodes_[at].subscribers.push_back(subscriber);
}

void PrefixTrie::Find(std::string_view key, std::vector<std::uint32_t>& found) const {
  found.clear();
  for (const Node* node = nodes_.data();; key.remove_prefix(1)) {
    found.insert(found.end(), node->subscribers.begin(), node->subscribers.end());
    const std::size_t child = key.empty() ? std::string::npos : node->labels.find(key[0]);
    if (child == std::string::npos) break;
    node = &nodes_[node->children[child]];
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
}

}  // namespace winnow::keyspace
