<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>urn:uuid:1e860889-8511-5dae-8598-7b320470344a</id>
<title>cudaops performance: findings</title>
<author><name>asvgate</name></author>
<link href="findings.html"/>
<link rel="self" href="feed.xml"/>
<updated>2026-12-31T09:59:19Z</updated>
<entry>
<id>urn:uuid:cfcd13bc-94cf-57d5-8df8-8667cb52f0a5</id>
<title>15 pending cases at 6db6b779: Advance the version counter without torch&#39;s Python wrapper</title>
<link href="commits/6db6b77976ddb97b5895660c1f83eb1ae3dbb59f.html"/>
<updated>2026-12-31T09:59:19Z</updated>
<content type="text">
pending: 15 cases on NVIDIA-H100-80GB-HBM3, in 33d035fd..6db6b779. 
- bandwidth.Bandwidth.track_pinned(&#39;download&#39;, &#39;cudaops&#39;, 67108864) on NVIDIA-H100-80GB-HBM3: +53.9% (levels)
- bandwidth.Bandwidth.track_pinned(&#39;download&#39;, &#39;cudaops&#39;, 536870912) on NVIDIA-H100-80GB-HBM3: +44.4% (levels)
- bandwidth.Bandwidth.track_pageable(&#39;upload&#39;, &#39;cudaops&#39;, 536870912) on NVIDIA-H100-80GB-HBM3: +21.9% (levels)
- bandwidth.Bandwidth.track_pageable(&#39;download&#39;, &#39;cudaops&#39;, 1048576) on NVIDIA-H100-80GB-HBM3: +20.5% (levels)
- bandwidth.Bandwidth.track_pageable(&#39;upload&#39;, &#39;cudaops&#39;, 67108864) on NVIDIA-H100-80GB-HBM3: +17.8% (levels)
- bandwidth.Bandwidth.track_pageable(&#39;download&#39;, &#39;cudaops&#39;, 67108864) on NVIDIA-H100-80GB-HBM3: +17.4% (levels)
- startup.Startup.track_compile_cold on NVIDIA-H100-80GB-HBM3: +17.2% (levels)
- copies.Copy.track_cuda(&#39;python&#39;, &#39;float32&#39;, 256) on NVIDIA-H100-80GB-HBM3: +16.0% (levels)
- bandwidth.Bandwidth.track_pinned(&#39;download&#39;, &#39;cudaops&#39;, 8388608) on NVIDIA-H100-80GB-HBM3: +15.8% (levels)
- bandwidth.Bandwidth.track_pinned(&#39;upload&#39;, &#39;cudaops&#39;, 1048576) on NVIDIA-H100-80GB-HBM3: +14.9% (levels)
- bandwidth.Bandwidth.track_pageable(&#39;upload&#39;, &#39;cudaops&#39;, 65536) on NVIDIA-H100-80GB-HBM3: +14.4% (levels)
- copies.Copy.track_cuda(&#39;triton&#39;, &#39;float16&#39;, 65536) on NVIDIA-H100-80GB-HBM3: +13.5% (levels)
- copies.Copy.track_cuda(&#39;torch&#39;, &#39;bfloat16&#39;, 256) on NVIDIA-H100-80GB-HBM3: +12.4% (levels)
- launch.Launch.track_enqueue(&#39;buffers&#39;) on NVIDIA-H100-80GB-HBM3: +6.9% (levels)
- copy_scaling.Small.track_queued(&#39;auto&#39;, 16) on NVIDIA-H100-80GB-HBM3: +6.2% (levels)
Settle it: asvgate check --confirm
</content>
</entry>
<entry>
<id>urn:uuid:ff9e4e28-a935-5a7b-a99a-0c46d965177a</id>
<title>2 open cases, 1 pending case, 13 fixed cases at 83f68eae: Stream uploads with twelve threads again</title>
<link href="commits/83f68eae4a7efbda5b1dedceab9759c51a435b70.html"/>
<updated>2026-12-25T17:20:07Z</updated>
<content type="text">
open: 2 cases on NVIDIA-H100-80GB-HBM3, in b8ca9504..83f68eae. 
- startup.Startup.track_compile_cached on NVIDIA-H100-80GB-HBM3: +7.1% (in pairs)
- bandwidth.Bandwidth.track_pinned(&#39;upload&#39;, &#39;cudaops&#39;, 1024) on NVIDIA-H100-80GB-HBM3: +5.3% (in pairs)
Find the commit: asvgate bisect b8ca9504 83f68eae -b &#39;^startup\.Startup\.track_compile_cached$&#39; -b &#34;^bandwidth\.Bandwidth\.track_pinned\(&#39;upload&#39;, &#39;cudaops&#39;, 1024\)$&#34;
pending: 1 case on NVIDIA-H100-80GB-HBM3, in 3b825323..83f68eae. 
- transfer.Transfer.track_upload(&#39;pageable&#39;, 1024) on NVIDIA-H100-80GB-HBM3: +5.9% (levels)
Settle it: asvgate check --confirm
fixed: 13 cases on NVIDIA-H100-80GB-HBM3, in b8ca9504..83f68eae. Each call now makes 2 more calls of cudaops.tensors._has_memory (+2.36 µs), from cudaops.tensors.why_not_plain (src/cudaops/tensors.py:23).
- copies.Copy.track_cpu(&#39;torch&#39;, &#39;float16&#39;, 16) on NVIDIA-H100-80GB-HBM3: +49.7% (in pairs)
- copies.Copy.track_cpu(&#39;python&#39;, &#39;float32&#39;, 256) on NVIDIA-H100-80GB-HBM3: +41.9% (in pairs)
- copies.Copy.track_cpu(&#39;python&#39;, &#39;bfloat16&#39;, 16) on NVIDIA-H100-80GB-HBM3: +41.8% (in pairs)
- copies.Copy.track_cpu(&#39;python&#39;, &#39;float32&#39;, 16) on NVIDIA-H100-80GB-HBM3: +40.6% (in pairs)
- copies.Copy.track_cpu(&#39;torch&#39;, &#39;float32&#39;, 256) on NVIDIA-H100-80GB-HBM3: +39.9% (in pairs)
- copies.Copy.track_cpu(&#39;python&#39;, &#39;float16&#39;, 256) on NVIDIA-H100-80GB-HBM3: +37.2% (in pairs)
- copies.Copy.track_cpu(&#39;python&#39;, &#39;bfloat16&#39;, 256) on NVIDIA-H100-80GB-HBM3: +36.9% (in pairs)
- copies.Copy.track_cpu(&#39;torch&#39;, &#39;float16&#39;, 256) on NVIDIA-H100-80GB-HBM3: +36.8% (in pairs)
- copies.Copy.track_cpu(&#39;torch&#39;, &#39;bfloat16&#39;, 256) on NVIDIA-H100-80GB-HBM3: +36.5% (in pairs)
- copies.Copy.track_cpu(&#39;torch&#39;, &#39;float32&#39;, 16) on NVIDIA-H100-80GB-HBM3: +36.2% (in pairs)
- copies.Copy.track_cpu(&#39;torch&#39;, &#39;bfloat16&#39;, 16) on NVIDIA-H100-80GB-HBM3: +27.7% (in pairs)
- copies.Copy.track_cpu(&#39;python&#39;, &#39;float32&#39;, 65536) on NVIDIA-H100-80GB-HBM3: +16.8% (in pairs)
- copies.Copy.track_cpu(&#39;torch&#39;, &#39;float32&#39;, 65536) on NVIDIA-H100-80GB-HBM3: +16.5% (in pairs)
</content>
</entry>
<entry>
<id>urn:uuid:9622eb4a-c349-5ca5-88df-82cffdc5a02d</id>
<title>1 refuted case at 454fe563: Fill the ring with ordinary stores in long uploads</title>
<link href="commits/454fe563aa3f6217c4b3161e440316d8500287d4.html"/>
<updated>2026-12-25T17:20:07Z</updated>
<content type="text">
refuted: 1 case on NVIDIA-H100-80GB-HBM3, in 93d43eaf..454fe563. 
- copies.Copy.track_cpu(&#39;python&#39;, &#39;bfloat16&#39;, 16) on NVIDIA-H100-80GB-HBM3: +0.7% (in pairs)
</content>
</entry>
</feed>
