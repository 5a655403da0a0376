<!-- GLSL of your own: an effect on the whole picture, and a shader on one entity. Variables feed their uniforms. -->
<game title="Your own GLSL" size="960 600" background="#120f2e">
  <include file="parts/skyline.xml"/>

  <scene name="main">
    <entity extends="skyline"/>
    <entity name="sign" x="480" y="130">
      <text value="EMBERS" size="140" weight="black"/>
      <shader file="parts/burn.glsl"/>
      <var name="burnt" value="0"/>
      <on event="tick"><set name="self.burnt" to="0.5 - cos(time * 60) / 2"/></on>
    </entity>
    <entity>
      <effect file="parts/lake.glsl"/>
      <var name="shore" value="400"/><var name="water" value="#10306a"/>
    </entity>
    <entity layer="hud" x="480" y="568">
      <shape box="560 38" corner="19" fill="#0a081ce8"/>
      <text value="A &lt;shader&gt; burns the letters, and an &lt;effect&gt; makes the lake." size="18"/>
    </entity>
  </scene>

  <test name="the sign burns away and comes back">
    <wait seconds="3"/><expect that="sign.burnt gt 0.99"/>
    <wait seconds="3"/><expect that="sign.burnt lt 0.01"/>
  </test>
</game>
