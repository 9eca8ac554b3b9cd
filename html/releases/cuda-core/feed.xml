<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>urn:uuid:8495a82d-edbd-57d3-be1e-89e8714eb015</id>
<title>cuda-core performance: findings</title>
<author><name>asvgate</name></author>
<link href="findings.html"/>
<link rel="self" href="feed.xml"/>
<updated>2026-11-18T12:00:00Z</updated>
<entry>
<id>urn:uuid:d3f5be54-d544-5077-8036-39d455e546b2</id>
<title>1 open case at 1.3.1: cuda-core 1.3.1</title>
<link href="commits/34b5c8a327900e2eebcc7248581d8451804d163d.html"/>
<updated>2026-11-18T12:00:00Z</updated>
<content type="text">
open: 1 case on NVIDIA-H100-80GB-HBM3, in 1.2.2..1.3.1. Each call now spends 18.5 ns more in the compiled code of _device.so (no symbols).
- core.runtime.Device.track_call(&#39;context&#39;) on NVIDIA-H100-80GB-HBM3: +12.7% (in pairs)
Accept it: asvgate accept --group 1.3.1 --config releases/cuda-core/asv.conf.json --reason &#39;why it is worth it&#39;
</content>
</entry>
<entry>
<id>urn:uuid:62ddfe1b-5e4a-55ce-9c72-ccb57c317e77</id>
<title>2 open cases, 2 pending cases, 1 pending case at 1.2.0: cuda-core 1.2.0</title>
<link href="commits/dcd6713c0c8b31951dc875432e341972ed2f6587.html"/>
<updated>2026-09-03T12:00:00Z</updated>
<content type="text">
open: 2 cases on NVIDIA-H100-80GB-HBM3, in 1.1.1..1.2.0. Each call now spends 683 ns more in the compiled code of pthread_cond_timedwait (libc.so).
From 1.2.0 every executable graph holds a CUDA user object, which slows a queued replay. https://github.com/NVIDIA/cuda-python/pull/2473
- core.launch.Graph.track_replay_queued on NVIDIA-H100-80GB-HBM3: +17.7% (in pairs)
- core.startup.Program.track_load on NVIDIA-H100-80GB-HBM3: +7.9% (in pairs)
Accept it: asvgate accept --group 1.2.0 --config releases/cuda-core/asv.conf.json --reason &#39;why it is worth it&#39;
pending: 2 cases on NVIDIA-H100-80GB-HBM3, in 1.1.1..1.2.0. 
- core.memory.Memory.track_pin_and_free on NVIDIA-H100-80GB-HBM3: +13.4% (levels)
- core.launch.Launch.track_enqueue(256) on NVIDIA-H100-80GB-HBM3: +5.8% (levels)
Settle it: asvgate check --confirm --config releases/cuda-core/asv.conf.json
pending: 1 case on NVIDIA-H100-80GB-HBM3, in 0.3.2..1.2.0. 
- core.startup.Program.track_compile(&#39;seen&#39;) on NVIDIA-H100-80GB-HBM3: +5.2% (levels)
Settle it: asvgate check --confirm --config releases/cuda-core/asv.conf.json
</content>
</entry>
<entry>
<id>urn:uuid:4c920095-1bd3-545a-983e-7b606483fad5</id>
<title>1 open case, 1 open case at 1.1.0: cuda-core 1.1.0</title>
<link href="commits/b313264f96bb1b9619e226b23afee644d3b59b09.html"/>
<updated>2026-07-09T12:00:00Z</updated>
<content type="text">
open: 1 case on NVIDIA-H100-80GB-HBM3, in 0.5.1..1.1.0. 
- core.startup.Startup.track_import on NVIDIA-H100-80GB-HBM3: +42.2% (levels)
Find the release: asvgate bisect 0.5.1 1.1.0 -b &#39;^core\.startup\.Startup\.track_import$&#39; --config releases/cuda-core/asv.conf.json
open: 1 case on NVIDIA-H100-80GB-HBM3, in 1.0.1..1.1.0. No cause was found: both commits make the same calls, and none stands out in time.
- core.runtime.Device.track_call(&#39;current&#39;) on NVIDIA-H100-80GB-HBM3: +9.0% (in pairs)
Accept it: asvgate accept --group 1.1.0 --config releases/cuda-core/asv.conf.json --reason &#39;why it is worth it&#39;
</content>
</entry>
<entry>
<id>urn:uuid:42f83502-7e47-569b-9d59-1f4c47ab347e</id>
<title>1 open case at 1.0.0: cuda-core 1.0.0</title>
<link href="commits/daa42a047ae3a00820fd92d0de7e3d8bd47ab704.html"/>
<updated>2026-05-11T12:00:00Z</updated>
<content type="text">
open: 1 case on NVIDIA-H100-80GB-HBM3, in 0.7.0..1.0.0. Each call now waits for the GPU 1 more time, from cuda.core._memory._legacy.LegacyPinnedMemoryResource.deallocate (cuda/core/cu13/_memory/_legacy.py:78).
- core.memory.Memory.track_pin_and_free on NVIDIA-H100-80GB-HBM3: +19.9% (in pairs)
Accept it: asvgate accept --group 1.0.0 --config releases/cuda-core/asv.conf.json --reason &#39;why it is worth it&#39;
</content>
</entry>
<entry>
<id>urn:uuid:683dc66f-f179-5ddc-b17f-32471b646a82</id>
<title>6 open cases, 1 fixed case at 0.7.0: cuda-core 0.7.0</title>
<link href="commits/bb281c97c6e13f980b0e63f7a9843ed46a7e597f.html"/>
<updated>2026-11-18T12:00:00Z</updated>
<content type="text">
open: 6 cases on NVIDIA-H100-80GB-HBM3, in 0.6.0..0.7.0. Each call now spends 234 ns more in the compiled code of StridedMemoryView_get_layout (_memoryview.so).
From 0.7.0 Stream_accept runs an import on every call, which slows allocating and copying. 
- core.startup.Startup.track_first_call on NVIDIA-H100-80GB-HBM3: +39.6% (levels)
- core.memory.View.track_device(&#39;array interface&#39;) on NVIDIA-H100-80GB-HBM3: +20.3% (in pairs)
- core.memory.Memory.track_allocate_and_free on NVIDIA-H100-80GB-HBM3: +18.0% (in pairs)
- core.memory.Memory.track_copy(&#39;download&#39;) on NVIDIA-H100-80GB-HBM3: +9.2% (in pairs)
- core.memory.Memory.track_copy(&#39;upload&#39;) on NVIDIA-H100-80GB-HBM3: +7.9% (in pairs)
- core.memory.View.track_device(&#39;DLPack&#39;) on NVIDIA-H100-80GB-HBM3: +6.8% (in pairs)
Accept it: asvgate accept --group 0.7.0 --config releases/cuda-core/asv.conf.json --reason &#39;why it is worth it&#39;
fixed: 1 case on NVIDIA-H100-80GB-HBM3, in 0.6.0..0.7.0. No cause was found: both commits make the same calls, and none stands out in time.
- core.runtime.Event.track_call(&#39;create and close&#39;) on NVIDIA-H100-80GB-HBM3: +11.2% (in pairs)
</content>
</entry>
<entry>
<id>urn:uuid:09862044-927a-5783-92c8-7784f4324344</id>
<title>3 open cases, 1 fixed case at 0.6.0: cuda-core 0.6.0</title>
<link href="commits/911cea7347bee058a9995455d88f6a18c903948e.html"/>
<updated>2026-09-03T12:00:00Z</updated>
<content type="text">
open: 3 cases on NVIDIA-H100-80GB-HBM3, in 0.5.1..0.6.0. Each call now spends 82.7 ns more in the compiled code of _buffer_Buffer_from_deviceptr_handle (_buffer.so).
No cause is known for allocate and free: the traces of it disagree. 
- core.runtime.Device.track_call(&#39;set_current&#39;) on NVIDIA-H100-80GB-HBM3: +20.5% (in pairs)
- core.memory.Memory.track_allocate_and_free on NVIDIA-H100-80GB-HBM3: +10.6% (in pairs)
- core.launch.Graph.track_replay(&#39;enqueued&#39;) on NVIDIA-H100-80GB-HBM3: +8.7% remains of +29.8% (in pairs)
Accept it: asvgate accept --group 0.6.0 --config releases/cuda-core/asv.conf.json --reason &#39;why it is worth it&#39;
fixed: 1 case on NVIDIA-H100-80GB-HBM3, in 0.5.1..0.6.0. Each call now spends 1.45 µs more in the compiled code of Stream.handle (_stream.so).
- core.launch.Graph.track_replay(&#39;completed&#39;) on NVIDIA-H100-80GB-HBM3: +5.5% (in pairs)
</content>
</entry>
<entry>
<id>urn:uuid:6745a990-e835-53e7-ac79-f981cf332aa7</id>
<title>4 open cases, 2 fixed cases at 0.5.0: cuda-core 0.5.0</title>
<link href="commits/87cdeba0c992213269dda92f684602425e614767.html"/>
<updated>2026-02-23T12:00:00Z</updated>
<content type="text">
open: 4 cases on NVIDIA-H100-80GB-HBM3, in 0.4.2..0.5.0. Each call now makes 1 more call of warnings.simplefilter (+1.32 µs).
In 0.5.0 every view calls warnings.catch_warnings and simplefilter. Those calls are gone in 0.5.1, and do not explain what remains. 
- core.memory.View.track_host on NVIDIA-H100-80GB-HBM3: +31.8% remains of 7.34x (in pairs)
- core.memory.View.track_device(&#39;DLPack&#39;) on NVIDIA-H100-80GB-HBM3: +21.0% remains of 5.18x (in pairs)
- core.memory.Memory.track_allocate_and_free on NVIDIA-H100-80GB-HBM3: +20.3% (in pairs)
- core.memory.View.track_device(&#39;array interface&#39;) on NVIDIA-H100-80GB-HBM3: +14.3% remains of 4.01x (in pairs)
Accept it: asvgate accept --group 0.5.0 --config releases/cuda-core/asv.conf.json --reason &#39;why it is worth it&#39;
fixed: 2 cases on NVIDIA-H100-80GB-HBM3, in 0.4.2..0.5.0. Each call now makes 1 more call of cuda.core._memory._legacy.LegacyPinnedMemoryResource.deallocate (+3 µs), from benchmarks.core.memory.Memory.track_pin_and_free (benchmarks/core/memory.py:35). It makes 1 more call of cuda.core._memory._legacy.LegacyPinnedMemoryResource.allocate (+2.9 µs).
- core.runtime.Device.track_call(&#39;current&#39;) on NVIDIA-H100-80GB-HBM3: +24.6% (in pairs)
- core.memory.Memory.track_pin_and_free on NVIDIA-H100-80GB-HBM3: +11.5% (in pairs)
</content>
</entry>
<entry>
<id>urn:uuid:db877798-bb38-5076-9a1d-3ac449c043eb</id>
<title>1 open case at 0.4.1: cuda-core 0.4.1</title>
<link href="commits/9479df923a0399995871b1dfe6f91f08977890ad.html"/>
<updated>2025-10-29T12:00:00Z</updated>
<content type="text">
open: 1 case on NVIDIA-H100-80GB-HBM3, in 0.4.0..0.4.1. No cause was found: both commits make the same calls, and none stands out in time.
- core.runtime.Event.track_call(&#39;record&#39;) on NVIDIA-H100-80GB-HBM3: +5.6% (in pairs)
Accept it: asvgate accept --group 0.4.1 --config releases/cuda-core/asv.conf.json --reason &#39;why it is worth it&#39;
</content>
</entry>
<entry>
<id>urn:uuid:345c79be-1a76-5258-9668-ae4669a125c3</id>
<title>1 open case at 0.4.0: cuda-core 0.4.0</title>
<link href="commits/4b898bbfccf88194fce9346b4fb4e006790171d0.html"/>
<updated>2025-10-09T12:00:00Z</updated>
<content type="text">
open: 1 case on NVIDIA-H100-80GB-HBM3, in 0.3.2..0.4.0. Each call now spends 208 ns more in cuda.core.experimental._graph.Graph.launch (cuda/core/experimental/cu13/_graph.py:776).
- core.launch.Graph.track_replay(&#39;enqueued&#39;) on NVIDIA-H100-80GB-HBM3: +8.5% (in pairs)
Accept it: asvgate accept --group 0.4.0 --config releases/cuda-core/asv.conf.json --reason &#39;why it is worth it&#39;
</content>
</entry>
</feed>
