<!-- The five outlines, strokes, blending and text. -->
<game title="Shapes and text" size="960 600" background="#141a2e">
  <template name="caption" y="84"><text size="15" fill="#8b98c4"/></template>
  <template name="exhibit" y="110"><entity name="caption" extends="caption"/></template>
  <template name="light"><shape circle="44" blend="add"/></template>

  <scene name="main">
    <entity extends="exhibit" x="110">
      <shape box="110 84" corner="14" fill="#4cc9f0" stroke="white" stroke_width="3"/>
      <entity name="caption"><text value="box"/></entity>
    </entity>
    <entity extends="exhibit" x="295">
      <shape circle="48" fill="none" stroke="#ffd166" stroke_width="10"/>
      <entity name="caption"><text value="circle"/></entity>
    </entity>
    <entity extends="exhibit" x="480">
      <entity name="star" spin="20">
        <shape points="0,-58 14,-19 55,-18 23,7 34,47 0,24 -34,47 -23,7 -55,-18 -14,-19"
               fill="#ff5d8f" stroke="#ffe0ea" stroke_width="2"/>
      </entity>
      <entity name="caption"><text value="points"/></entity>
    </entity>
    <entity extends="exhibit" x="665">
      <shape path="M0 52 C-90 -10 -40 -80 0 -28 C40 -80 90 -10 0 52 Z
                   M-14 4 a14 14 0 1 0 28 0 a14 14 0 1 0 -28 0 Z" fill="#06d6a0"/>
      <entity name="caption"><text value="path, with a hole"/></entity>
    </entity>
    <entity extends="exhibit" x="850">
      <shape spline="-50,-30 0,-20 40,-50 50,20 5,25 -30,50" fill="#9d8df1" stroke="#dcd6ff"/>
      <entity name="caption"><text value="spline"/></entity>
    </entity>

    <entity extends="exhibit" x="110" y="320">
      <entity spin="30">
        <entity extends="light" y="-22"><shape fill="#e02030"/></entity>
        <entity extends="light" x="19" y="11"><shape fill="#10c040"/></entity>
        <entity extends="light" x="-19" y="11"><shape fill="#1030e0"/></entity>
      </entity>
      <entity name="caption"><text value="blend add"/></entity>
    </entity>
    <entity extends="exhibit" x="295" y="320">
      <repeat count="5" as="i">
        <entity x="{i * 18 - 36}" angle="{i * 9}"><shape box="60 80" fill="#4cc9f0" opacity="0.3"/></entity>
      </repeat>
      <entity name="caption"><text value="opacity"/></entity>
    </entity>
    <entity extends="exhibit" x="480" y="320">
      <shape path="M-60 20 Q-30 -70 0 0 T60 -20" fill="none" stroke="#ffd166" stroke_width="4"/>
      <entity name="caption"><text value="an open path"/></entity>
    </entity>
    <entity x="610" y="320">
      <text align="left" wrap="300" size="19" fill="#dfe6ff"
            value="Text breaks at the width you give it, and is drawn afresh for the size it has on screen. Résumé, Ωμέγα, Привет: €{time:.1f}"/>
    </entity>

    <entity x="480" y="510">
      <text value="Sharp at any size" size="64" weight="black"/>
      <on event="tick"><set name="self.scale" to="1 + 0.15 * sin(time * 90)"/></on>
    </entity>
  </scene>

  <test name="the star turns">
    <wait seconds="1"/>
    <expect that="round(star.angle) == 20"/>
  </test>
</game>
