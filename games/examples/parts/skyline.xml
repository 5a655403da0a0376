<!-- A city at night, for effects to work on. -->
<library>
  <template name="skyline">
    <repeat count="70"><entity x="{random(0, 960)}" y="{random(0, 300)}"><shape circle="{random(0.7, 1.7)}"/></entity></repeat>
    <entity x="480" y="228"><shape circle="140" fill="#ff5d8f"/></entity>
    <entity x="480" y="228"><shape circle="165" fill="none" stroke="#ffd166" stroke_width="4"/></entity>
    <repeat count="15" as="i">
      <entity x="{32 + i * 64}" y="400">
        <var name="floors" value="{randint(3, 5) + abs(i - 7) // 2}"/>
        <entity y="{parent.floors * -11 - 5}"><shape box="58 {parent.floors * 22 + 10}" fill="#2b2660"/></entity>
        <repeat count="{self.floors * 3}" as="n">
          <entity x="{n % 3 * 16 - 16}" y="{n // 3 * -22 - 12}">
            <shape box="8 11" fill="{choice(['#ffd166', '#7ff5e0', '#171438', '#171438'])}"/>
          </entity>
        </repeat>
      </entity>
    </repeat>
    <repeat count="8" as="i"><entity x="480" y="{401 + i * i * 4}"><shape box="960 2" fill="#35c4ff"/></entity></repeat>
    <repeat count="25" as="i">
      <entity x="{i * 40}" y="401"><shape points="-0.7,0 0.7,0 {(i - 12) * 130 + 2},200 {(i - 12) * 130 - 2},200" fill="#35c4ff"/></entity>
    </repeat>
  </template>
</library>
