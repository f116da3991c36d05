<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE language>
<!-- Opcodes are known by their place, so that those of a later PTX release are coloured too. -->
<language name="Kernelpad PTX" section="Assembler" version="1" kateversion="5.79" extensions="*.ptx">
  <highlighting>
    <contexts>
      <context name="Statement" attribute="Normal" lineEndContext="#stay">
        <DetectSpaces/>
        <Detect2Chars char="/" char1="/" attribute="Comment" context="Line comment"/>
        <Detect2Chars char="/" char1="*" attribute="Comment" context="Block comment"/>
        <DetectChar char="{" beginRegion="Braces"/>
        <DetectChar char="}" endRegion="Braces"/>
        <RegExpr String="@!?%?\w+" attribute="Control"/>
        <RegExpr String="[\w$]+:(?!:)" attribute="Label"/>
        <RegExpr String="\.\w+" attribute="Directive" context="Operands"/>
        <RegExpr String="(?:bra|brx|call|ret|exit|trap|bar|barrier)\b" attribute="Control" context="Operands"/>
        <RegExpr String="[a-z]\w*(?=[.\s;])" attribute="Opcode" context="Operands"/>
        <RegExpr String="[\w$%]+" context="Operands"/>
      </context>
      <context name="Operands" attribute="Normal" lineEndContext="#pop">
        <DetectSpaces/>
        <Detect2Chars char="/" char1="/" attribute="Comment" context="Line comment"/>
        <Detect2Chars char="/" char1="*" attribute="Comment" context="Block comment"/>
        <DetectChar char=";" context="#pop"/>
        <DetectChar char="{" beginRegion="Braces"/>
        <DetectChar char="}" endRegion="Braces"/>
        <RegExpr String="\.(?:global|shared|local|const|param)\b(?:::\w+)?" attribute="Space"/>
        <RegExpr String="\.(?:[bsuf]\d+(?:x\d)?|bf16(?:x2)?|tf32|pred)\b" attribute="Type"/>
        <RegExpr String="%(?:n?tid|n?ctaid|laneid|n?warpid|n?smid|clock\w*|lanemask_\w+)\b(?:\.[xyz])?"
                 attribute="Built-in"/>
        <RegExpr String="%\w+"/>
        <RegExpr String="\$[\w$]+" attribute="Label"/>
        <RegExpr String="\.[A-Za-z_][\w:]*" attribute="Opcode"/>
        <DetectIdentifier/>
        <RegExpr String="\d[\w.]*" attribute="Number"/>
        <RangeDetect char="&quot;" char1="&quot;" attribute="String"/>
      </context>
      <context name="Line comment" attribute="Comment" lineEndContext="#pop"/>
      <context name="Block comment" attribute="Comment" lineEndContext="#stay">
        <Detect2Chars char="*" char1="/" context="#pop"/>
      </context>
    </contexts>
    <itemDatas>
      <itemData name="Normal" defStyleNum="dsNormal"/>
      <itemData name="Control" defStyleNum="dsControlFlow"/>
      <itemData name="Opcode" defStyleNum="dsKeyword"/>
      <itemData name="Directive" defStyleNum="dsPreprocessor"/>
      <itemData name="Type" defStyleNum="dsDataType"/>
      <itemData name="Space" defStyleNum="dsExtension"/>
      <itemData name="Built-in" defStyleNum="dsBuiltIn"/>
      <itemData name="Label" defStyleNum="dsFunction"/>
      <itemData name="Number" defStyleNum="dsDecVal"/>
      <itemData name="String" defStyleNum="dsString"/>
      <itemData name="Comment" defStyleNum="dsComment"/>
    </itemDatas>
  </highlighting>
</language>
