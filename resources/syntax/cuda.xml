<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE language>
<!-- Self-contained: including the library's C++ definition would load Doxygen's and several more at start-up. -->
<language name="Kernelpad CUDA" section="Sources" version="1" kateversion="5.79" extensions="*.cu;*.cuh">
  <highlighting>
    <list name="control">
      <item>break</item> <item>case</item> <item>catch</item> <item>continue</item> <item>default</item> <item>do</item>
      <item>else</item> <item>for</item> <item>goto</item> <item>if</item> <item>return</item> <item>switch</item>
      <item>throw</item> <item>try</item> <item>while</item>
    </list>
    <list name="keywords">
      <item>alignas</item> <item>alignof</item> <item>and</item> <item>asm</item> <item>auto</item> <item>class</item>
      <item>concept</item> <item>const</item> <item>const_cast</item> <item>consteval</item> <item>constexpr</item>
      <item>constinit</item> <item>decltype</item> <item>delete</item> <item>dynamic_cast</item> <item>enum</item>
      <item>explicit</item> <item>extern</item> <item>friend</item> <item>inline</item> <item>mutable</item>
      <item>namespace</item> <item>new</item> <item>noexcept</item> <item>not</item> <item>operator</item>
      <item>or</item> <item>private</item> <item>protected</item> <item>public</item> <item>register</item>
      <item>reinterpret_cast</item> <item>requires</item> <item>sizeof</item> <item>static</item>
      <item>static_assert</item> <item>static_cast</item> <item>struct</item> <item>template</item> <item>this</item>
      <item>typedef</item> <item>typename</item> <item>union</item> <item>using</item> <item>virtual</item>
      <item>volatile</item> <item>xor</item>
    </list>
    <list name="qualifiers">
      <item>__global__</item> <item>__device__</item> <item>__host__</item> <item>__shared__</item>
      <item>__constant__</item> <item>__managed__</item> <item>__grid_constant__</item> <item>__restrict__</item>
      <item>__forceinline__</item> <item>__noinline__</item> <item>__launch_bounds__</item> <item>__maxnreg__</item>
      <item>__cluster_dims__</item> <item>__align__</item>
    </list>
    <list name="indices">
      <item>threadIdx</item> <item>blockIdx</item> <item>blockDim</item> <item>gridDim</item> <item>warpSize</item>
    </list>
    <list name="types">
      <item>bool</item> <item>char</item> <item>double</item> <item>float</item> <item>int</item> <item>long</item>
      <item>short</item> <item>signed</item> <item>unsigned</item> <item>void</item> <item>size_t</item>
      <item>ptrdiff_t</item> <item>intptr_t</item> <item>uintptr_t</item> <item>int8_t</item> <item>int16_t</item>
      <item>int32_t</item> <item>int64_t</item> <item>uint8_t</item> <item>uint16_t</item> <item>uint32_t</item>
      <item>uint64_t</item> <item>uchar</item> <item>ushort</item> <item>uint</item> <item>ulong</item>
      <item>dim3</item> <item>half</item> <item>half2</item> <item>__half</item> <item>__half2</item>
      <item>nv_bfloat16</item> <item>nv_bfloat162</item> <item>__nv_bfloat16</item> <item>__nv_bfloat162</item>
      <item>cudaError_t</item> <item>cudaStream_t</item> <item>cudaEvent_t</item> <item>char1</item> <item>char2</item>
      <item>char3</item> <item>char4</item> <item>uchar1</item> <item>uchar2</item> <item>uchar3</item>
      <item>uchar4</item> <item>short1</item> <item>short2</item> <item>short3</item> <item>short4</item>
      <item>ushort1</item> <item>ushort2</item> <item>ushort3</item> <item>ushort4</item> <item>int1</item>
      <item>int2</item> <item>int3</item> <item>int4</item> <item>uint1</item> <item>uint2</item> <item>uint3</item>
      <item>uint4</item> <item>long1</item> <item>long2</item> <item>long3</item> <item>long4</item> <item>ulong1</item>
      <item>ulong2</item> <item>ulong3</item> <item>ulong4</item> <item>longlong1</item> <item>longlong2</item>
      <item>longlong3</item> <item>longlong4</item> <item>ulonglong1</item> <item>ulonglong2</item>
      <item>ulonglong3</item> <item>ulonglong4</item> <item>float1</item> <item>float2</item> <item>float3</item>
      <item>float4</item> <item>double1</item> <item>double2</item> <item>double3</item> <item>double4</item>
    </list>
    <list name="constants">
      <item>true</item> <item>false</item> <item>nullptr</item> <item>NULL</item> <item>INFINITY</item> <item>NAN</item>
      <item>FLT_MAX</item> <item>FLT_MIN</item> <item>FLT_EPSILON</item> <item>DBL_MAX</item> <item>DBL_MIN</item>
      <item>DBL_EPSILON</item> <item>INT_MAX</item> <item>INT_MIN</item> <item>UINT_MAX</item> <item>M_PI</item>
      <item>__CUDA_ARCH__</item>
    </list>
    <contexts>
      <context name="Code" attribute="Normal" lineEndContext="#stay">
        <DetectSpaces/>
        <RegExpr String="#\s*(?:if|ifdef|ifndef)\b" attribute="Preprocessor" firstNonSpace="true" beginRegion="If"/>
        <RegExpr String="#\s*endif\b" attribute="Preprocessor" firstNonSpace="true" endRegion="If"/>
        <RegExpr String="#\s*include\b" attribute="Preprocessor" firstNonSpace="true" context="Include"/>
        <RegExpr String="#\s*(?:pragma\s+\w+|\w*)" attribute="Preprocessor" firstNonSpace="true"/>
        <keyword String="control" attribute="Control"/>
        <keyword String="keywords" attribute="Keyword"/>
        <keyword String="types" attribute="Type"/>
        <keyword String="qualifiers" attribute="Qualifier"/>
        <keyword String="indices" attribute="Built-in"/>
        <keyword String="constants" attribute="Constant"/>
        <RegExpr String="(?:u8|[uUL])?R&quot;([^\s()\\]{0,16})\(" attribute="String" context="Raw string"/>
        <RegExpr String="\b(?:__\w+|atomic[A-Z]\w*)(?=\s*\()" attribute="Built-in"/>
        <RegExpr String="\b[A-Za-z_]\w*(?=\s*(?:\(|&lt;&lt;&lt;))" attribute="Function"/>
        <DetectIdentifier/>
        <RegExpr String="\.?\d(?:[eEpP][-+]|'\w|[\w.])*" attribute="Number"/>
        <IncludeRules context="Comments"/>
        <DetectChar char="&quot;" attribute="String" context="String"/>
        <RegExpr String="'(?:\\.|[^'\\])*'" attribute="Character"/>
        <DetectChar char="{" beginRegion="Braces"/>
        <DetectChar char="}" endRegion="Braces"/>
        <StringDetect String="&lt;&lt;&lt;" attribute="Qualifier"/>
      </context>
      <context name="Comments" attribute="Normal" lineEndContext="#stay">
        <Detect2Chars char="/" char1="/" attribute="Comment" context="Line comment"/>
        <Detect2Chars char="/" char1="*" attribute="Comment" context="Block comment" beginRegion="Comment"/>
      </context>
      <context name="Include" attribute="Normal" lineEndContext="#pop">
        <RangeDetect char="&quot;" char1="&quot;" attribute="Header"/>
        <RangeDetect char="&lt;" char1="&gt;" attribute="Header"/>
        <IncludeRules context="Comments"/>
      </context>
      <context name="String" attribute="String" lineEndContext="#pop">
        <LineContinue/>
        <RegExpr String="\\.|%[-+#0]*[\d*]*(?:\.[\d*]+)?(?:hh?|ll?|z)?[diouxXeEfFgGaAcsp%]" attribute="Escape"/>
        <DetectChar char="&quot;" context="#pop"/>
      </context>
      <context name="Raw string" attribute="String" lineEndContext="#stay">
        <StringDetect String=")%1&quot;" dynamic="true" context="#pop"/>
      </context>
      <context name="Line comment" attribute="Comment" lineEndContext="#pop">
        <LineContinue/>
      </context>
      <context name="Block comment" attribute="Comment" lineEndContext="#stay">
        <Detect2Chars char="*" char1="/" context="#pop" endRegion="Comment"/>
      </context>
    </contexts>
    <itemDatas>
      <itemData name="Normal" defStyleNum="dsNormal"/>
      <itemData name="Control" defStyleNum="dsControlFlow"/>
      <itemData name="Keyword" defStyleNum="dsKeyword"/>
      <itemData name="Type" defStyleNum="dsDataType"/>
      <itemData name="Qualifier" defStyleNum="dsExtension"/>
      <itemData name="Built-in" defStyleNum="dsBuiltIn"/>
      <itemData name="Constant" defStyleNum="dsConstant"/>
      <itemData name="Function" defStyleNum="dsFunction"/>
      <itemData name="Number" defStyleNum="dsDecVal"/>
      <itemData name="String" defStyleNum="dsString"/>
      <itemData name="Character" defStyleNum="dsChar"/>
      <itemData name="Escape" defStyleNum="dsSpecialChar"/>
      <itemData name="Header" defStyleNum="dsImport"/>
      <itemData name="Preprocessor" defStyleNum="dsPreprocessor"/>
      <itemData name="Comment" defStyleNum="dsComment"/>
    </itemDatas>
  </highlighting>
  <general>
    <keywords casesensitive="true" additionalDeliminator="'&quot;#"/>
  </general>
</language>
