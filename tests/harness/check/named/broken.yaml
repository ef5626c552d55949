peeks:
  model: {feed_forward: {kind: broken, fault: peeks}}

crashes:
  model: {feed_forward: {kind: broken, fault: crashes}}

three_key_heads:
  model: {mixer: {kv_heads: 3}}
