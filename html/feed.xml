<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>urn:uuid:1e860889-8511-5dae-8598-7b320470344a</id>
<title>cudaops performance: findings</title>
<author><name>asvgate</name></author>
<link href="findings.html"/>
<link rel="self" href="feed.xml"/>
<updated>2026-12-25T22:18:58Z</updated>
<entry>
<id>urn:uuid:c39ada8d-c840-5d27-bc7c-aa03ef041959</id>
<title>1 refuted at 6fb32c15: Hand the driver a bound launch&#39;s parameters as one block</title>
<link href="commits/6fb32c15a98c904011f480b430eb49986417e2fa.html"/>
<updated>2026-12-25T19:10:20Z</updated>
<content type="text">
refuted: lanes.Host.track_key on NVIDIA-H100-80GB-HBM3, +0.1% (in pairs) since d8a26a21. 

</content>
</entry>
<entry>
<id>urn:uuid:ff9e4e28-a935-5a7b-a99a-0c46d965177a</id>
<title>15 fixed, 1 refuted at 83f68eae: Stream uploads with twelve threads again</title>
<link href="commits/83f68eae4a7efbda5b1dedceab9759c51a435b70.html"/>
<updated>2026-12-25T22:18:58Z</updated>
<content type="text">
fixed: copies.Copy.track_cpu(&#39;torch&#39;, &#39;float16&#39;, 16) on NVIDIA-H100-80GB-HBM3, +49.7% (in pairs) since b8ca9504. Each call now makes 2 more calls of cudaops.tensors._has_memory (+2.36 µs), from cudaops.tensors.why_not_plain (src/cudaops/tensors.py:23).
fixed: copies.Copy.track_cpu(&#39;python&#39;, &#39;float32&#39;, 256) on NVIDIA-H100-80GB-HBM3, +41.9% (in pairs) since b8ca9504. Each call now makes 2 more calls of cudaops.tensors._has_memory (+2.45 µs), from cudaops.tensors.why_not_plain (src/cudaops/tensors.py:23).
fixed: copies.Copy.track_cpu(&#39;python&#39;, &#39;bfloat16&#39;, 16) on NVIDIA-H100-80GB-HBM3, +41.8% (in pairs) since b8ca9504. Each call now makes 2 more calls of cudaops.tensors._has_memory (+2.53 µs), from cudaops.tensors.why_not_plain (src/cudaops/tensors.py:23).
fixed: copies.Copy.track_cpu(&#39;python&#39;, &#39;float32&#39;, 16) on NVIDIA-H100-80GB-HBM3, +40.6% (in pairs) since b8ca9504. Each call now makes 2 more calls of cudaops.tensors._has_memory (+2.93 µs), from cudaops.tensors.why_not_plain (src/cudaops/tensors.py:23).
fixed: copies.Copy.track_cpu(&#39;torch&#39;, &#39;float32&#39;, 256) on NVIDIA-H100-80GB-HBM3, +39.9% (in pairs) since b8ca9504. Each call now makes 2 more calls of cudaops.tensors._has_memory (+2.2 µs), from cudaops.tensors.why_not_plain (src/cudaops/tensors.py:23).
fixed: copies.Copy.track_cpu(&#39;python&#39;, &#39;float16&#39;, 256) on NVIDIA-H100-80GB-HBM3, +37.2% (in pairs) since b8ca9504. 
fixed: copies.Copy.track_cpu(&#39;python&#39;, &#39;bfloat16&#39;, 256) on NVIDIA-H100-80GB-HBM3, +36.9% (in pairs) since b8ca9504. 
fixed: copies.Copy.track_cpu(&#39;torch&#39;, &#39;float16&#39;, 256) on NVIDIA-H100-80GB-HBM3, +36.8% (in pairs) since b8ca9504. 
fixed: copies.Copy.track_cpu(&#39;torch&#39;, &#39;bfloat16&#39;, 256) on NVIDIA-H100-80GB-HBM3, +36.5% (in pairs) since b8ca9504. 
fixed: copies.Copy.track_cpu(&#39;torch&#39;, &#39;float32&#39;, 16) on NVIDIA-H100-80GB-HBM3, +36.2% (in pairs) since b8ca9504. 
fixed: copies.Copy.track_cpu(&#39;torch&#39;, &#39;bfloat16&#39;, 16) on NVIDIA-H100-80GB-HBM3, +27.7% (in pairs) since b8ca9504. 
fixed: copies.Copy.track_cpu(&#39;python&#39;, &#39;float32&#39;, 65536) on NVIDIA-H100-80GB-HBM3, +16.8% (in pairs) since b8ca9504. 
fixed: copies.Copy.track_cpu(&#39;torch&#39;, &#39;float32&#39;, 65536) on NVIDIA-H100-80GB-HBM3, +16.5% (in pairs) since b8ca9504. 
fixed: startup.Startup.track_compile_cached on NVIDIA-H100-80GB-HBM3, +7.1% (in pairs) since b8ca9504. 
fixed: bandwidth.Bandwidth.track_pinned(&#39;upload&#39;, &#39;cudaops&#39;, 1024) on NVIDIA-H100-80GB-HBM3, +5.3% (in pairs) since b8ca9504. 
refuted: lane_scaling.Replay.track_lanes(16) on NVIDIA-H100-80GB-HBM3, -19.0% (in pairs) since b8ca9504. 

</content>
</entry>
<entry>
<id>urn:uuid:9622eb4a-c349-5ca5-88df-82cffdc5a02d</id>
<title>1 refuted at 454fe563: Fill the ring with ordinary stores in long uploads</title>
<link href="commits/454fe563aa3f6217c4b3161e440316d8500287d4.html"/>
<updated>2026-12-25T17:20:07Z</updated>
<content type="text">
refuted: copies.Copy.track_cpu(&#39;python&#39;, &#39;bfloat16&#39;, 16) on NVIDIA-H100-80GB-HBM3, +0.7% (in pairs) since 93d43eaf. 

</content>
</entry>
<entry>
<id>urn:uuid:7fbb4fb1-ffb3-5e06-a01e-63232858f197</id>
<title>1 refuted at 86d3deab: Stage large pageable transfers on several threads</title>
<link href="commits/86d3deabc55bacb0a7703ed3966e44ff5559cff7.html"/>
<updated>2026-12-25T04:25:55Z</updated>
<content type="text">
refuted: launchers.Launch.track_enqueue(&#39;cudaops&#39;, 0) on NVIDIA-H100-80GB-HBM3, -0.3% (in pairs) since ed54e934. 

</content>
</entry>
</feed>
